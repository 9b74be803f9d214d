"""Totals for monitoring."""

from typing import NamedTuple

from sqlalchemy import func, select

from storage.engine.transaction import Transaction
from storage.tables import messages, tallies, webhooks

_t = tallies.c


class Endings(NamedTuple):
    agent: str
    risk: str
    result: str
    requests: int
    seconds: float


class Outbox(NamedTuple):
    depth: int
    failing: int
    oldest_due_at: float | None


def endings(tx: Transaction, start: int, end: int | None = None) -> list[Endings]:
    """Of the tallies' slots from `start` up to `end`."""
    kind = _t.agent, _t.risk, _t.result
    query = select(*kind, func.sum(_t["count"]), func.sum(_t.seconds)).where(_t.slot >= start).group_by(*kind)
    rows = tx.execute(query if end is None else query.where(_t.slot < end))
    return [Endings(agent, risk, result, int(count), seconds) for agent, risk, result, count, seconds in rows]


def queued(tx: Transaction) -> dict[str, Outbox]:
    """For each outbox."""
    found = {}
    for name, c in (("chat", messages.c), ("webhook", webhooks.c)):
        query = select(func.count(), func.count(c.error), func.min(c.due_at)).where(c.due_at.is_not(None))
        found[name] = Outbox(*tx.execute(query).one())
    return found
