"""Instances: running copies of one agent, each with its own token, requests and webhook receiver."""

from typing import Annotated

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from bot.access import tokens
from bot.app import App
from bot.errors import ClientError
from bot.requests.resolve import cancel_if_pending
from bot.requests.submission import Name
from storage import audit, instances, kv, requests
from storage.engine.transaction import Transaction
from storage.instances import Instance
from storage.models import Token

Uuid = Annotated[str, Meta(pattern=r"^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\Z")]


class Receiver(Struct, forbid_unknown_fields=True):
    type: Annotated[str, Meta(extra_json_schema={"const": "webhook"})]
    url: Annotated[str, Meta(max_length=2048)]
    registration_id: Uuid


class Delivery(Receiver):
    signing_secret: Annotated[str, Meta(pattern=r"^whsec_[A-Za-z0-9+/]{43}=\Z")]


class InstanceInput(Struct, forbid_unknown_fields=True):
    instance_name: Name | UnsetType = UNSET
    delivery: Delivery | UnsetType | None = UNSET


class InstanceView(Struct, omit_defaults=True):
    id: str
    name: str
    delivery: Receiver | None = None


def show(tx: Transaction, app: App, token: Token, instance_id: str) -> InstanceView:
    return _view(app, live_instance(tx, token, instance_id))


def delete(tx: Transaction, app: App, token: Token, instance_id: str) -> None:
    """Needs no vault, so that an instance can always be stopped."""
    instance = own_instance(tx, token, instance_id)
    if instance.deleted_at:
        return
    _set_delivery(tx, app, instance, None)  # first, since the protocol has these endings send nothing
    instances.change(tx, instance, deleted_at=tx.now)
    audit.record(tx, "instance.deleted", actor_of(token), instance=instance.id)
    for own in instances.tokens_of(tx, instance):
        tokens.revoke(tx, own, actor_of(token))
    while pending := requests.find(tx, requests.Filter(status="pending", instance=instance.id), 500):
        for request in pending:
            cancel_if_pending(tx, app, request, "instance_deleted", "Its instance was deleted.")


def refuse_if_deleted(tx: Transaction, instance_id: str | None) -> None:
    """For a submission whose token was checked just before its instance was deleted."""
    if instance_id and (instance := instances.get(tx, instance_id)) and instance.deleted_at:
        raise ClientError("authentication", "invalid_token", "The token's instance has been deleted.")


def delivery_of(app: App, instance: Instance) -> Delivery | None:
    if instance.delivery is None:
        return None
    return msgspec.json.decode(app.vault.ring.unseal(instance.delivery, instance.target), type=Delivery)


def configure(
    tx: Transaction, app: App, token: Token, instance: Instance, given: InstanceInput, event: str
) -> InstanceView:
    if given.instance_name is not UNSET:
        instances.change(tx, instance, name=app.masker.text(given.instance_name))
    if given.delivery is not UNSET:
        _set_delivery(tx, app, instance, given.delivery)
    receiver = instance.delivery is not None
    audit.record(tx, event, actor_of(token), instance=instance.id, name=instance.name, receiver=receiver)
    return _view(app, instance)


def _set_delivery(tx: Transaction, app: App, instance: Instance, delivery: Delivery | None) -> None:
    sealed = app.vault.ring.seal(msgspec.json.encode(delivery), instance.target) if delivery else None
    instances.change(tx, instance, delivery=sealed)
    (kv.put if delivery else kv.drop)(tx, f"receiver:{instance.id}")
    instances.reschedule_webhooks(tx, instance, tx.now if delivery else None)


def _view(app: App, instance: Instance) -> InstanceView:
    to = delivery_of(app, instance)
    return InstanceView(instance.id, instance.name, to and Receiver(to.type, to.url, to.registration_id))


def own_instance(tx: Transaction, token: Token, instance_id: str) -> Instance:
    instance = instances.get(tx, instance_id)
    if instance is None or instance.agent != token.subject:
        raise ClientError("not_found", "instance_not_found", "There is no such instance.")
    return instance


def live_instance(tx: Transaction, token: Token, instance_id: str) -> Instance:
    instance = own_instance(tx, token, instance_id)
    if instance.deleted_at:
        raise ClientError("not_found", "instance_not_found", "The instance has been deleted.")
    return instance


def actor_of(token: Token) -> str:
    return f"provisioner:{token.subject}"
