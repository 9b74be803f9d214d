"""Where a webhook goes, and what it says."""

import uuid
from typing import Any, NamedTuple

import msgspec

from bot.access import vault_entries
from bot.app import App
from bot.clock import timestamp
from bot.delivery.webhooks.http import Destination
from bot.instances.registry import delivery_of
from bot.requests import serializers
from bot.requests.redaction import original_text
from storage import instances, requests
from storage.engine.transaction import Transaction
from storage.models import Request, Webhook

# Splits an object, and leaves its values as they were sent.
_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class Event(NamedTuple):
    to: Destination  # its secret is empty if one has yet to be generated
    body: bytes


def event_for(tx: Transaction, app: App, webhook: Webhook) -> Event | None:
    """None if its receiver is gone."""
    request, to = requests.get(tx, webhook.request), _destination(tx, app, webhook.target)
    if request is None or to is None:
        return None
    body: dict[str, Any] = {
        "id": webhook.id,
        "type": "request.resolved",
        "instance_id": request.instance or str(uuid.uuid5(uuid.NAMESPACE_URL, f"nodgate:{request.agent}")),
        "request_id": request.id,
        "created_at": timestamp(request.decided_at or webhook.created_at),
    }
    if not is_for_instance(webhook):
        body["data"] = _data(tx, app, request, whole=webhook.target.startswith("flow:"))
    return Event(to, msgspec.json.encode(body))


def is_for_instance(webhook: Webhook) -> bool:
    return webhook.target.startswith("instance:")


def _destination(tx: Transaction, app: App, target: str) -> Destination | None:
    kind, _, name = target.partition(":")
    if kind == "instance":
        instance = instances.get(tx, name)
        delivery = delivery_of(app, instance) if instance else None
        allowed = app.config.allow_webhooks
        return Destination(delivery.url, delivery.signing_secret, allowed) if delivery else None
    receiver = (app.config.flows if kind == "flow" else app.config.agents).get(name)
    if receiver is None or receiver.webhook is None:
        return None
    return Destination(receiver.webhook, vault_entries.stored_signing_secret(app, target) or "")


def _data(tx: Transaction, app: App, request: Request, *, whole: bool) -> dict[str, Any]:
    call = _members(requests.submission(tx, request.number)[0])
    data: dict[str, Any] = {key: call.get(key) for key in ("arguments", "agent_reasoning", "context")}
    if whole:
        data["fields"] = _members(original_text(tx, app, request))["arguments"]
    return dict(msgspec.to_builtins(serializers.details(tx, app, request))) | data
