"""Provisioned instances, and what hangs on them."""

from typing import Any

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import bindparam, insert, select, update

from storage.engine.transaction import Transaction
from storage.models import Token
from storage.tables import instances, tokens, webhooks

_BY_ID = select(instances).where(instances.c.id == bindparam("id"))


class Instance(Struct):
    id: str
    agent: str
    name: str
    created_at: float
    deleted_at: float | None = None
    delivery: bytes | None = None  # sealed

    @property
    def target(self) -> str:
        return f"instance:{self.id}"


def add(tx: Transaction, instance: Instance) -> None:
    tx.execute(insert(instances), asdict(instance))


def get(tx: Transaction, instance_id: str) -> Instance | None:
    row = tx.execute(_BY_ID, {"id": instance_id}).first()
    return Instance(*row) if row else None


def change(tx: Transaction, instance: Instance, **values: Any) -> None:
    tx.execute(update(instances).where(instances.c.id == instance.id).values(values))
    for name, value in values.items():
        setattr(instance, name, value)


def tokens_of(tx: Transaction, instance: Instance) -> list[Token]:
    return [Token(*row) for row in tx.execute(select(tokens).where(tokens.c.instance == instance.id))]


def reschedule_webhooks(tx: Transaction, instance: Instance, due_at: float | None) -> None:
    """Moves all that the instance is owed to that time, or with None gives it up."""
    queued = webhooks.c.due_at.is_not(None), webhooks.c.target == instance.target
    tx.execute(update(webhooks).where(*queued).values(due_at=due_at, attempts=0, error=None))
    tx.signal("webhooks", instance.target)
