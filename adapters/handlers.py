"""Runs a socket's events side by side, so that a slow one holds up neither the others nor the socket."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, Self

import msgspec

from adapters.interface import DeliveryError

log = logging.getLogger(__name__)

FINISH_TIME = 1


class Handlers:
    """On leaving its block, those still running get a moment to finish."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._running: set[asyncio.Task[None]] = set()

    def start(self, handling: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(handling)
        self._running.add(task)
        task.add_done_callback(self._ended)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.finish()

    async def finish(self) -> None:
        try:
            if self._running:
                await asyncio.wait(self._running, timeout=FINISH_TIME)
        finally:
            for task in self._running:
                task.cancel()

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, msgspec.DecodeError | DeliveryError | ConnectionError):
            log.warning("A %s event got no answer: %s", self._title, error)
        elif error:
            log.error("Could not store a %s event", self._title, exc_info=error)
