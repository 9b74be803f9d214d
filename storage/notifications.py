"""Notifications whose agent is listening for a reply. The messages themselves are in the outbox."""

from msgspec import Struct

from storage import kv
from storage.engine.transaction import Transaction

KEPT_FOR = 7 * 86400  # after its agent has stopped listening


class Reply(Struct, frozen=True):
    person: str
    text: str


class Notification(Struct):
    id: str
    agent: str
    token: str
    messages: list[str]  # their keys
    channels: list[str]
    until: float  # when its agent stops listening
    polled_at: float
    reply: Reply | None = None
    collected: bool = False  # whether the agent has fetched the reply


def get(tx: Transaction, notification_id: str) -> Notification | None:
    return _stored(notification_id).get(tx)


def save(tx: Transaction, notification: Notification) -> None:
    _stored(notification.id).put(tx, notification, notification.until + KEPT_FOR)


def _stored(notification_id: str) -> kv.Value[Notification]:
    return kv.Value(f"notification:{notification_id}", Notification)
