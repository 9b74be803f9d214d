"""Instances: running copies of one agent, each with its own token, requests and webhook receiver."""

from typing import Annotated

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from bot.access import tokens
from bot.app import App
from bot.errors import ClientError
from bot.requests.resolve import cancel_if_pending
from bot.requests.submission import Name
from storage import audit, instances, listing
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
    tokens.check(tx, app, token)
    return _view(app, live_instance(tx, token, instance_id))


def delete(tx: Transaction, app: App, token: Token, instance_id: str) -> None:
    """Needs no vault, so that an instance can always be stopped."""
    tokens.check(tx, app, token)
    instance = own_instance(tx, token, instance_id)
    if instance.deleted_at:
        return
    instances.delete(tx, instance)  # first, since the protocol has the endings below send no webhook
    audit.record(tx, "instance.deleted", actor_of(token), instance=instance.id)
    for own in instances.tokens_of(tx, instance):
        tokens.revoke(tx, own, actor_of(token))
    for request in listing.pending(tx, listing.Filter(instance=instance.id)):
        cancel_if_pending(tx, app, request, "instance_deleted", "Its instance was deleted.")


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
        plain = msgspec.json.encode(given.delivery)
        instances.set_delivery(
            tx, instance, app.vault.ring.seal(plain, instance.target) if given.delivery else None
        )
    receiver = instance.delivery is not None
    audit.record(tx, event, actor_of(token), instance=instance.id, name=instance.name, receiver=receiver)
    return _view(app, instance)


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
