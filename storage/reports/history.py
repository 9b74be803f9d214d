"""Looking back: totals and short lists whose cost does not grow with the history."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, case, func, select

from storage import requests as stored_requests
from storage.engine.transaction import Transaction
from storage.models import Event, Request
from storage.stats import SLOT
from storage.tables import events, requests, tallies

Result = Literal["allowed", "approved", "denied", "refused", "expired", "cancelled"]
RESULTS: tuple[Result, ...] = ("allowed", "approved", "denied", "refused", "expired", "cancelled")

_r, _t = requests.c, tallies.c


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
