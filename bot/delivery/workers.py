"""A task for each place that has something queued, so that one slow place never holds up another."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from bot.clock import Clock
from storage.errors import Unavailable

log = logging.getLogger(__name__)

GRACE = 2  # for a send that is under way to finish, so that it is not repeated after a restart

# Does some work for a key, and says when there will be more: None for never.
Step = Callable[[str], Awaitable[float | None]]


class Workers:
    def __init__(self, clock: Clock, step: Step) -> None:
        self._clock = clock
        self._step = step
        self._running: dict[str, tuple[asyncio.Task[None], asyncio.Event]] = {}
        self._stopping = False

    def wake(self, key: str) -> None:
        if key in self._running:
            self._running[key][1].set()
        elif not self._stopping:
            woken = asyncio.Event()
            self._running[key] = asyncio.create_task(self._work(key, woken)), woken

    async def stop(self) -> None:
        self._stopping = True
        for _, woken in self._running.values():
            woken.set()
        await finish({task for task, _ in self._running.values()})

    async def _work(self, key: str, woken: asyncio.Event) -> None:
        try:
            while not self._stopping:
                woken.clear()
                try:
                    again_at = await self._step(key)
                except Exception as error:
                    log.error("Delivery is held up: %s", error, exc_info=not isinstance(error, Unavailable))
                    await asyncio.sleep(1)
                    continue
                if woken.is_set():
                    continue
                if again_at is None:
                    return
                if again_at > self._clock.now():
                    await self._clock.wait(again_at, woken)
        finally:
            del self._running[key]


async def finish(tasks: set[asyncio.Task[None]]) -> None:
    if tasks:
        _, late = await asyncio.wait(tasks, timeout=GRACE)
        for task in late:
            task.cancel()
        await asyncio.gather(*late, return_exceptions=True)
