"""Requests as a chat lists them: those that wait, and those that ended last."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, or_, select

from storage import requests as stored_requests
from storage.engine.transaction import Transaction
from storage.models import Request
from storage.tables import messages, requests

BATCH = 250

_r, _m = requests.c, messages.c


@dataclass(frozen=True, slots=True)
class Among:
    agents: Collection[str] | None = None
    channels: Collection[str] | None = None  # only those with a card for one of these
    tool: str | None = None  # in any letter case

    def conditions(self) -> list[ColumnElement[bool]]:
        found: list[ColumnElement[bool]] = []
        if self.agents is not None:
            # As an expression, or SQLite would walk the agents' whole history by their index.
            found.append((_r.agent + "").in_(self.agents))
        if self.channels is not None:
            routed = _m.request == _r.number, _m.kind == "card", _m.channel.in_(self.channels)
            found.append(select(_m.key).where(*routed).exists())
        if self.tool is not None:
            names = _r.tool, _r.flow, "mcp__" + _r.server + "__" + _r.tool, _r.server + " › " + _r.tool
            found.append(or_(*(func.lower(name) == func.lower(self.tool) for name in names)))
        return found


def waiting(tx: Transaction, among: Among, after: int = 0) -> Iterator[Request]:
    """Oldest first."""
    query = select(requests).where(_r.status == "pending", _r.deadline_at > tx.now, *among.conditions())
    while batch := stored_requests.rows(tx, query.where(_r.number > after).order_by(_r.number).limit(BATCH)):
        yield from batch
        after = batch[-1].number


def ended(tx: Transaction, among: Among) -> list[Request]:
    """Of those that asked a person, some of the latest, the last to end first."""
    some = select(requests).where(*among.conditions()).limit(BATCH)
    queries = [
        some.where(_r.decided_by.is_not(None)).order_by(_r.decided_at.desc()),
        *(some.where(_r.status == it).order_by(_r.number.desc()) for it in ("expired", "cancelled")),
    ]
    found = {it.number: it for query in queries for it in stored_requests.rows(tx, query)}
    return sorted(found.values(), key=lambda it: (it.decided_at, it.number), reverse=True)
