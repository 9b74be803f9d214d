"""Closes the card of an agent that has gone. With `context.heartbeat`, an agent promises to keep polling."""

from msgspec.structs import replace

from bot.app import App
from bot.requests import outbox
from bot.requests.resolve import cancel_if_pending
from storage import audit, leases, requests
from storage.engine.transaction import Transaction
from storage.models import SPENDING_TIME, Request

SILENCE = 20  # seconds
CHECK_INTERVAL = 1
RENEW_INTERVAL = 3


def start(tx: Transaction, request: Request) -> None:
    if request.terms.heartbeat:
        leases.renew(tx, request.number, until=request.deadline_at + SPENDING_TIME)


def note_poll(app: App, request: Request) -> None:
    def unit(tx: Transaction) -> None:
        if tx.now - leases.renewed_at(tx, request.number) >= RENEW_INTERVAL:
            start(tx, request)

    if request.terms.heartbeat and request.status == "pending":
        app.db.write_background(unit)


class Monitor:
    """Silence counts only while this server could have heard a poll: not while it was down or asleep."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._listening_since = self._checked_at = app.clock.now()

    async def check(self) -> None:
        app, now = self._app, self._app.clock.now()
        if not 0 <= now - self._checked_at <= SILENCE / 2:
            self._listening_since = now
        silent = await app.db.read_on_loop(lambda tx: leases.silent_since(tx, now - SILENCE))
        self._checked_at = now  # only after the read, as polls also fail while the database is away
        if silent and now - self._listening_since >= SILENCE:
            await app.db.write(lambda tx: _close(tx, app, silent, now - SILENCE))


def _close(tx: Transaction, app: App, numbers: list[int], since: float) -> None:
    for number in numbers:
        request = requests.get(tx, number)
        if not 0 < leases.renewed_at(tx, number) < since:
            continue
        leases.drop(tx, number)
        if request and request.status == "pending":
            cancel_if_pending(tx, app, request, "gone", "The agent has gone.")
        elif request and request.status == "approved" and request.consumed_at is None:
            requests.change(tx, request, terms=replace(request.terms, agent_gone=True))
            audit.record(tx, "request.abandoned", request.agent, number)
            outbox.refresh_cards(tx, request)
