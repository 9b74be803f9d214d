"""Notifications whose agent is listening for a reply. The messages themselves are in the outbox."""

from msgspec import Struct

from storage import kv
from storage.engine.transaction import Transaction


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
    return kv.Value(f"notification:{notification_id}", Notification).get(tx)


def save(tx: Transaction, notification: Notification, until: float) -> None:
    kv.Value(f"notification:{notification.id}", Notification).put(tx, notification, until)


def expect_reply(tx: Transaction, writer: str, message_key: str, until: float) -> None:
    kv.put(tx, f"replying:{writer}", text=message_key, until=until)


def expected_reply(tx: Transaction, writer: str) -> str | None:
    mark = kv.get(tx, f"replying:{writer}")
    return mark.text if mark else None
