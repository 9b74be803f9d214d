"""When the clock is put back, what was paced or queued by the old time must not wait for it to come again."""

import logging

from bot.app import App
from storage import messages, rate_limits, webhooks
from storage.engine.transaction import Transaction

log = logging.getLogger(__name__)

TOLERANCE = 2  # seconds; replicas' clocks may differ by this much


class ClockSteps:
    def __init__(self, app: App) -> None:
        self._app = app
        self._last: float | None = None  # at first, a step may have come while no server ran

    async def check(self) -> None:
        now = self._app.clock.now()
        seen = 0 if self._last is None else self._last - now
        if self._last is None or seen > TOLERANCE:
            step = await self._app.db.write(lambda tx: _rewind(tx, seen))
            if step > TOLERANCE:
                log.warning("The clock has gone back by %d s or more. Limits and queues follow it.", step)
        self._last = now


def _rewind(tx: Transaction, seen: float) -> float:
    step = max(seen, rate_limits.rewind(tx), messages.newest_queued(tx) - tx.now)
    if step > TOLERANCE:
        messages.retry_now(tx)
        webhooks.retry_now(tx)
    return step
