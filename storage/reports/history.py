"""Looking back: searches and totals whose cost does not grow with the history."""

import heapq
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, and_, bindparam, case, func, select, text, true

from storage import requests as stored_requests
from storage.engine.transaction import Transaction
from storage.models import Event, Request
from storage.stats import SLOT
from storage.tables import events, requests, tallies

MAX_SCANNED = 10_000  # index entries for one page
MAX_CHECKED = 1200  # rows that are handed to `visible` for one page

Trait = Literal["asked", "high", "unattended", "delegated"]
Result = Literal["allowed", "approved", "denied", "refused", "expired", "cancelled"]
RESULTS: tuple[Result, ...] = ("allowed", "approved", "denied", "refused", "expired", "cancelled")

_r, _t = requests.c, tallies.c
# Word for word as in their partial indexes.
_TRAITS: dict[Trait, Any] = {
    "asked": text("asked"),
    "high": text("risk = 'high'"),
    "unattended": text("unattended"),
    "delegated": text("delegated"),
}
_LAST = select(func.max(_r.number))
_CREATED = select(_r.created_at).where(_r.number >= bindparam("n")).order_by(_r.number).limit(1)

Branches = Sequence[ColumnElement[bool]]  # a filter, as conditions that each have an index in number order


@dataclass(frozen=True, slots=True)
class Search:
    agents: Collection[str] | None = None
    status: str | None = None
    tool: str | None = None
    flow: str | None = None
    traits: Collection[Trait] = ()
    period: tuple[float, float] | None = None
    before: int | None = None

    def filters(self) -> Iterator[tuple[ColumnElement[bool], Branches]]:
        for column, value in ((_r.status, self.status), (_r.tool, self.tool), (_r.flow, self.flow)):
            if value is not None:
                yield column == value, [column == value]
        for trait in self.traits:
            yield _TRAITS[trait], [_TRAITS[trait]]
        if self.agents is not None:
            yield _r.agent.in_(self.agents), [_r.agent == name for name in self.agents]


class Page(NamedTuple):
    requests: list[Request]
    before: int | None  # where to go on, if there may be more


def find(tx: Transaction, search: Search, limit: int, visible: Callable[[Request], bool]) -> Page:
    """Newest first. A page ends early, with a place to go on from, rather than scan the whole history.

    No index serves every mix of filters, and a planner cannot know which value is the rare one. So each
    filter's index is tried, and the one that reaches furthest back leads.
    """
    span = _numbers(tx, search)
    filters = list(search.filters())
    if not span or not all(branches for _, branches in filters):
        return Page([], None)
    options: list[Branches] = [branches for _, branches in filters] or [[true()]]
    floor, leader = min(((_reach(tx, it, span), it) for it in options), key=lambda pair: pair[0])
    # Inside a CASE, no other filter's index can tempt the planner.
    matches = case((and_(true(), *(condition for condition, _ in filters)), 1), else_=0) == 1
    query = select(requests).where(matches, _r.number >= floor, _r.number < span.stop)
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


def _reach(tx: Transaction, branches: Branches, span: range) -> int:
    """The lowest number that a scan of these conditions gets to."""
    numbers = select(_r.number).where(_r.number >= span.start, _r.number < span.stop)
    last = numbers.order_by(_r.number.desc()).offset(MAX_SCANNED // len(branches)).limit(1)
    return max(tx.execute(last.where(branch)).scalar() or span.start for branch in branches)


def _numbers(tx: Transaction, search: Search) -> range:
    """Numbers rise with time, so a period is a range of them."""
    stop = (tx.execute(_LAST).scalar() or 0) + 1
    numbers = range(1, min(stop, search.before or stop))
    if search.period is None:
        return numbers
    start, end = (
        bisect_left(numbers, at, key=lambda n: tx.execute(_CREATED, {"n": n}).scalar_one())
        for at in search.period
    )
    return numbers[start:end]


def numbered(tx: Transaction, numbers: Collection[int]) -> list[Request]:
    return stored_requests.rows(tx, select(requests).where(_r.number.in_(numbers)))


def latest_events(tx: Transaction, number: int, limit: int) -> list[Event]:
    """Of one request, oldest first."""
    query = select(events).where(events.c.request == number).order_by(events.c.seq.desc()).limit(limit)
    return [Event(*row) for row in tx.execute(query)][::-1]


def latest_tools(tx: Transaction, agent: str) -> list[tuple[str | None, str]]:
    """Server and tool of an agent's latest calls, the most used first."""
    latest = select(_r.server, _r.tool, _r.flow).where(_r.agent == agent).order_by(_r.number.desc())
    calls = latest.limit(2000).subquery().c
    tools = select(calls.server, calls.tool).where(calls.flow.is_(None)).group_by(calls.server, calls.tool)
    return [(server, tool) for server, tool in tx.execute(tools.order_by(func.count().desc(), calls.tool))]


class Total(NamedTuple):
    counts: dict[Result, int]
    answering: float  # the seconds that people took over what they approved and denied


def totals_by_slot(tx: Transaction, agent: str, period: tuple[float, float]) -> dict[int, Total]:
    answering = func.sum(case((_t.result.in_(["approved", "denied"]), _t.seconds), else_=0))
    query = select(_t.slot, answering, *_COUNTS).where(*_during(agent, period)).group_by(_t.slot)
    return {slot: Total(_named(counts), seconds) for slot, seconds, *counts in tx.execute(query)}


def busiest_tools(
    tx: Transaction, agent: str, period: tuple[float, float], limit: int
) -> list[tuple[str, str, dict[Result, int]]]:
    query = select(_t.server, _t.tool, *_COUNTS).where(*_during(agent, period)).group_by(_t.server, _t.tool)
    rows = tx.execute(query.order_by(func.sum(_t["count"]).desc(), _t.tool).limit(limit))
    return [(server, tool, _named(counts)) for server, tool, *counts in rows]


_COUNTS = [func.sum(_t["count"]).filter(_t.result == result) for result in RESULTS]


def _named(counts: Sequence[int | None]) -> dict[Result, int]:
    return {result: int(count or 0) for result, count in zip(RESULTS, counts, strict=True)}


def _during(agent: str, period: tuple[float, float]) -> tuple[ColumnElement[bool], ...]:
    # Slot by slot, so that the key skips the other agents' rows.
    return _t.slot.in_(range(int(period[0]), int(period[1]), SLOT)), _t.agent == agent
