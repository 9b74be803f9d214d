"""Finding requests. Every list, page and API answer is made from one `Filter`."""

import heapq
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, and_, bindparam, case, func, or_, select, text, true

from storage.engine.transaction import Transaction
from storage.models import Request
from storage.requests import rows
from storage.tables import messages, requests

MAX_SCANNED = 10_000  # index entries for one page
MAX_CHECKED = 1200  # rows that are handed to `visible` for one page
BATCH_SIZE = 250

Trait = Literal["asked", "high", "unattended", "delegated"]
Condition = ColumnElement[bool]
Branches = Sequence[Condition]  # alternatives, each of which has an index in number order

_r, _m = requests.c, messages.c
# Spelled exactly as in their partial indexes, or the planner would not use those.
_TRAITS: dict[Trait, Any] = {
    "asked": text("asked"),
    "high": text("risk = 'high'"),
    "unattended": text("unattended"),
    "delegated": text("delegated"),
}
_LAST = select(func.max(_r.number))
_CREATED = select(_r.created_at).where(_r.number >= bindparam("n")).order_by(_r.number).limit(1)


@dataclass(frozen=True, slots=True)
class Filter:
    agents: Collection[str] | None = None
    status: str | None = None
    tool: str | None = None
    flow: str | None = None
    named: str | None = None  # a tool or flow as a person would type it, in any letter case
    traits: Collection[Trait] = ()
    ids: Collection[str] | None = None
    instance: str | None = None  # "" for requests that came from no instance
    requester: str | None = None
    channels: Collection[str] | None = None  # only those with a card for one of these
    period: tuple[float, float] | None = None
    before: int | None = None
    after: int = 0

    def indexes(self) -> Iterator[Branches]:
        """Those of its conditions that an index can serve."""
        equal = {_r.status: self.status, _r.tool: self.tool, _r.flow: self.flow, _r.instance: self.instance}
        yield from ([column == value] for column, value in equal.items() if value)
        yield from ([_TRAITS[trait]] for trait in self.traits)
        if self.agents is not None:
            yield [_r.agent == name for name in self.agents]
        if self.ids is not None:
            yield [_r.id.in_(self.ids)]

    def matches(self) -> Condition:
        """All of its conditions but the period. The CASE hides them, so that the caller picks the index."""
        found = [or_(False, *branches) for branches in self.indexes()]
        if self.instance == "":
            found.append(_r.instance.is_(None))
        if self.requester is not None:
            found.append(_r.requester == self.requester)
        if self.channels is not None:
            routed = _m.request == _r.number, _m.kind == "card", _m.channel.in_(self.channels)
            found.append(select(_m.key).where(*routed).exists())
        if self.named is not None:
            names = _r.tool, _r.flow, "mcp__" + _r.server + "__" + _r.tool, _r.server + " › " + _r.tool
            found.append(or_(*(func.lower(name) == func.lower(self.named) for name in names)))
        return case((and_(true(), *found), 1), else_=0) == 1


class Page(NamedTuple):
    requests: list[Request]
    before: int | None  # where to go on, if there may be more


def page(tx: Transaction, where: Filter, limit: int, visible: Callable[[Request], bool]) -> Page:
    """Newest first. A page ends early, with a place to go on from, rather than scan the whole history.

    No index serves every mix of filters, and a planner cannot know which value is the rare one. So each
    filter's index is tried, and the one that reaches furthest back is used.
    """
    span, options = _numbers(tx, where), list(where.indexes()) or [[true()]]
    if not span or not all(options):
        return Page([], None)
    floor, leader = min(((_reach(tx, it, span), it) for it in options), key=lambda pair: pair[0])
    query = select(requests).where(where.matches(), _r.number >= floor, _r.number < span.stop)
    query = query.order_by(_r.number.desc()).limit(MAX_CHECKED)

    found: list[Request] = []
    with ExitStack() as cursors:
        branches = [cursors.enter_context(tx.execute(query.where(branch))) for branch in leader]
        for checked, row in enumerate(heapq.merge(*branches, key=lambda row: -row[0]), 1):
            if visible(request := Request(*row)):
                if len(found) == limit:
                    return Page(found, request.number + 1)
                found.append(request)
            if checked == MAX_CHECKED:
                return Page(found, request.number)
    return Page(found, floor if floor > span.start else None)


def pending(tx: Transaction, where: Filter = Filter()) -> Iterator[Request]:
    """Every pending request that matches, oldest first. They are read only as far as they are used."""
    query = select(requests).where(_r.status == "pending", where.matches()).order_by(_r.number)
    after = where.after
    while batch := rows(tx, query.where(_r.number > after).limit(BATCH_SIZE)):
        yield from batch
        after = batch[-1].number


def latest_ended(tx: Transaction, where: Filter) -> list[Request]:
    """Some of the latest that asked a person, the last to end first."""
    some = select(requests).where(where.matches()).limit(BATCH_SIZE)
    queries = [
        some.where(_r.decided_by.is_not(None)).order_by(_r.decided_at.desc()),
        *(some.where(_r.status == it).order_by(_r.number.desc()) for it in ("expired", "cancelled")),
    ]
    found = {it.number: it for query in queries for it in rows(tx, query)}
    return sorted(found.values(), key=lambda it: (it.decided_at, it.number), reverse=True)


def _reach(tx: Transaction, branches: Branches, span: range) -> int:
    """The lowest number that a scan of these conditions gets to."""
    numbers = select(_r.number).where(_r.number >= span.start, _r.number < span.stop)
    last = numbers.order_by(_r.number.desc()).offset(MAX_SCANNED // len(branches)).limit(1)
    return max(tx.execute(last.where(branch)).scalar() or span.start for branch in branches)


def _numbers(tx: Transaction, where: Filter) -> range:
    """Numbers rise with time, so a period is a range of them."""
    stop = (tx.execute(_LAST).scalar() or 0) + 1
    numbers = range(where.after + 1, min(stop, where.before or stop))
    if where.period is None:
        return numbers
    start, end = (
        bisect_left(numbers, at, key=lambda n: tx.execute(_CREATED, {"n": n}).scalar_one())
        for at in where.period
    )
    return numbers[start:end]
