"""Every config that has taken effect."""

from typing import Any, NamedTuple

from sqlalchemy import Select, insert, select

from storage import kv
from storage.engine.transaction import Transaction
from storage.tables import revisions

_r = revisions.c
_NEWEST_FIRST = select(revisions).order_by(_r.number.desc())


class Revision(NamedTuple):
    number: int
    revision: str
    at: float
    actor: str
    text: str  # masked


def add(tx: Transaction, revision: str, actor: str, text: str) -> int:
    number = kv.add(tx, "revisions")
    tx.execute(insert(revisions), Revision(number, revision, tx.now, actor, text)._asdict())
    return number


def latest(tx: Transaction, limit: int = 1) -> list[Revision]:
    return _rows(tx, _NEWEST_FIRST.limit(limit))


def get(tx: Transaction, number: int) -> Revision | None:
    if not 0 < number < 2**63:
        return None
    return next(iter(_rows(tx, select(revisions).where(_r.number == number))), None)


def with_hash(tx: Transaction, start: str) -> list[Revision]:
    """Those whose hash starts so, newest first. A config that came back has its old hash."""
    return _rows(tx, _NEWEST_FIRST.where(_r.revision.startswith(start, autoescape=True)))


def _rows(tx: Transaction, query: Select[Any]) -> list[Revision]:
    return [Revision(*row) for row in tx.execute(query)]
