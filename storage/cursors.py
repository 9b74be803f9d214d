"""How far each bot has read, on a platform that keeps every event and leaves that to its client."""

from sqlalchemy import select

from storage import kv
from storage.engine.transaction import Transaction
from storage.tables import marks

_PREFIX = "cursor:"


def of(platform: str, bot: str) -> kv.Text:
    return kv.Text(f"{_PREFIX}{platform}:{bot}")


def forget_all(tx: Transaction) -> None:
    for key in tx.execute(select(marks.c.key).where(marks.c.key.startswith(_PREFIX))).scalars().all():
        kv.drop(tx, key)
