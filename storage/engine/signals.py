"""Hands committed signals to whoever waits for them, in the event loop."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NoReturn

from storage.engine.transaction import Signal
from storage.errors import Unavailable

Handler = Callable[[str], object]


class Signals:
    def __init__(self) -> None:
        self._handlers: dict[Signal, list[Handler]] = {}

    @contextmanager
    def watch(self, topic: str, handler: Handler, key: str = "") -> Iterator[None]:
        """Calls `handler` with the key of each signal on a topic, or only for one key.

        An empty key means that signals may have been missed: look at everything.
        """
        signal = Signal(topic, key)
        handlers = self._handlers.setdefault(signal, [])
        handlers.append(handler)
        try:
            yield
        finally:
            handlers.remove(handler)
            if not handlers:
                del self._handlers[signal]

    async def follow(
        self, topics: Iterable[str], react: Callable[[], Awaitable[object]], *, keyed: bool = True
    ) -> NoReturn:
        """Reacts now, and again after signals on these topics: once, however many came meanwhile."""
        signalled = asyncio.Event()

        def note(key: str) -> None:
            if keyed or not key:
                signalled.set()

        with ExitStack() as watches:
            for topic in topics:
                watches.enter_context(self.watch(topic, note))
            while True:
                signalled.clear()
                try:
                    await react()
                    await signalled.wait()
                except Unavailable:
                    await asyncio.sleep(0.5)

    def publish(self, signal: Signal) -> None:
        for watched in (signal, Signal(signal.topic)) if signal.key else (signal,):
            for handler in self._handlers.get(watched, ()):
                handler(signal.key)

    def publish_all(self) -> None:
        for handlers in list(self._handlers.values()):
            for handler in handlers:
                handler("")
