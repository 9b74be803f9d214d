"""Judges large calls off the event loop: one at a time for each agent, so none waits behind another's."""

import asyncio
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from storage.errors import Unavailable

T = TypeVar("T")

LARGE = 16 * 1024
MAX_BYTES_WAITING = 64 * 1024 * 1024  # for each agent

# A tap needs the interpreter many times, and each time waits for a busy thread's turn to end.
USUAL_TURN = sys.getswitchinterval()
SHORT_TURN = 0.0002


class LargeCalls:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(4, "large calls")
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._waiting: Counter[str] = Counter()

    async def judge(self, agent: str, size: int, work: Callable[[], T]) -> T:
        if self._waiting[agent] + size > MAX_BYTES_WAITING:
            raise Unavailable(f"{agent} has sent more large calls than can be judged now.")
        self._waiting[agent] += size
        sys.setswitchinterval(SHORT_TURN)
        try:
            async with self._turns[agent]:
                running = asyncio.get_running_loop().run_in_executor(self._threads, work)
                try:
                    return await asyncio.shield(running)
                finally:
                    await asyncio.wait([running])  # a client that hangs up does not free its turn
        finally:
            self._waiting[agent] -= size
            if not self._waiting.total():
                sys.setswitchinterval(USUAL_TURN)
