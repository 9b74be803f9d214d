"""One agent's day: totals, charts and the work log."""

from collections import Counter
from datetime import timedelta
from typing import Any

from aiohttp import web

from bot.web import charts
from bot.web.agents import chosen_agent
from bot.web.cards import state_of
from bot.web.layout import page, search
from bot.web.middleware import signed_in
from bot.web.request_context import Visit
from storage.engine.transaction import Transaction
from storage.reports import history

TOOLS = 8
LOG_ROWS = 30

routes = web.RouteTableDef()


@routes.get("/activity")
@signed_in
async def activity(visit: Visit) -> web.Response:
    agent, agents = chosen_agent(visit)
    today = visit.local(visit.app.clock.now()).date()
    day = visit.day() or today
    period = visit.period(day)

    def load(tx: Transaction) -> dict[str, Any]:
        slots = history.totals_by_slot(tx, agent, period)
        hours: list[Counter[history.Result]] = [Counter() for _ in range(24)]
        for slot, total in slots.items():
            hours[visit.local(slot).hour].update(total.counts)
        counts: Counter[history.Result] = sum(hours, Counter())
        answered = counts["approved"] + counts["denied"]
        tools = history.busiest_tools(tx, agent, period, TOOLS)
        log, before = search(tx, visit, LOG_ROWS, agent, period=period)
        return {
            "agent": agent,
            "agents": agents,
            "day": day,
            "earlier": day - timedelta(days=1),
            "later": day + timedelta(days=1) if day < today else None,
            "counts": counts,
            "answer_time": sum(it.answering for it in slots.values()) / answered if answered else None,
            "hours": charts.stacks(hours),
            "tools": list(zip(tools, charts.stacks([it for *_, it in tools]).bars, strict=True)),
            "rows": [state_of(visit, request) for request in log],
            "before": before,
        }

    return await page(visit, "activity.html", load)
