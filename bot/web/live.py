"""Keeps an open page up to date, by server-sent events."""

import asyncio
import json
from contextlib import ExitStack, suppress
from typing import Any

from aiohttp import web
from aiohttp_sse import sse_response

from bot.access.visibility import can_see
from bot.errors import ClientError
from bot.web import timeline
from bot.web.cards import State, card_of, state_of
from bot.web.layout import stamp, waiting
from bot.web.middleware import HEADERS, signed_in
from bot.web.pending import SHOWN
from bot.web.rendering import render
from bot.web.request_context import Visit
from storage.engine.transaction import Transaction
from storage.errors import Unavailable
from storage.reports import history

TOPICS = ("asked", "request", "permits", "secrets", "config", "tokens")
PAUSE = 0.4  # between looks, however many signals come
QUIET = 5  # a look is taken after this long anyway: a grant or a session lapses without a signal
MAX_CARDS = 50

routes = web.RouteTableDef()


@routes.get("/live", allow_head=False)
@signed_in
async def live(visit: Visit) -> web.StreamResponse:
    db, screen, signalled = visit.app.db, Screen(visit), asyncio.Event()
    async with sse_response(visit.http, headers=HEADERS) as stream:
        # On any of these the browser comes again, and is told then what is wrong.
        with ExitStack() as watches, suppress(ConnectionError, TimeoutError, ClientError, Unavailable):
            for topic in TOPICS:
                watches.enter_context(db.signals.watch(topic, lambda _: signalled.set()))
            while db.serving:
                signalled.clear()
                await visit.authenticate()
                if update := await db.read(screen.update):
                    await stream.send(json.dumps(update))
                await asyncio.sleep(PAUSE)
                with suppress(TimeoutError):
                    await asyncio.wait_for(signalled.wait(), QUIET)
    return stream


class Screen:
    """What one page shows, so that it is sent only what has changed."""

    def __init__(self, visit: Visit) -> None:
        numbers = visit.fields.get("shown", "").split()
        if len(numbers) > MAX_CARDS or not all(it.isdecimal() and len(it) < 19 for it in numbers):
            raise visit.bad("shown")
        self._visit = visit
        self._cards: dict[int, State | None] = dict.fromkeys(map(int, numbers))
        self._takes_arrivals = "arrivals" in visit.fields
        self._timeline = visit.number("timeline")
        self._frame: dict[str, Any] = {}

    def update(self, tx: Transaction) -> dict[str, Any] | None:
        visit, changed, arrived = self._visit, self._changed(tx), []
        newest, count, more = waiting(tx, visit)
        for request in reversed(newest[:SHOWN] if self._takes_arrivals else []):
            if request.number not in self._cards and len(self._cards) < MAX_CARDS:
                card = card_of(tx, visit, request, in_list=True)
                arrived.append(render(visit, "card.html", card=card, now=tx.now))
                self._cards[request.number] = card.state
        followed = self._timeline if self._timeline in self._cards else None
        frame = {
            "count": count,
            "more": more or any(request.number not in self._cards for request in newest),
            "stamp": timeline.stamp_of(tx, visit, followed) if followed else stamp(tx, visit),
        }
        if not (changed or arrived or frame != self._frame):
            return None
        self._frame = frame
        return frame | {"changed": changed, "arrived": arrived}

    def _changed(self, tx: Transaction) -> list[dict[str, Any]]:
        visit, changed = self._visit, []
        found = history.numbered(tx, self._cards) if self._cards else []
        seen = {it.number: state_of(visit, it) for it in found if can_see(visit.app, it, visit.actor)}
        for number, before in list(self._cards.items()):
            state = self._cards[number] = seen.get(number)
            status = state.request.status if state else "gone"
            if state is None or state != before:
                changed.append(
                    {"number": number, "status": status, "state": render(visit, "state.html", state=state)}
                )
            if state is None or (status != "pending" and not self._timeline):
                del self._cards[number]
        return changed
