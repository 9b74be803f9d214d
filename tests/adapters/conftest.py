"""Real adapters, pointed at fake messengers."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from adapters import PLATFORMS
from adapters.content import Card, line
from adapters.events import Toast
from tests.fakes import FAKED, fake_of


class Clock:
    def __init__(self):
        self.time = 1_800_000_000.0

    def __call__(self):
        return self.time


class Recorder:
    """A listener that keeps what it is given."""

    def __init__(self, answer, saved=None):
        self.taps, self.messages = [], []
        self.online = asyncio.Event()
        self.answer = answer
        self.open = asyncio.Event()  # clear it to hold events up, as a slow database would
        self.open.set()
        self.task = None
        self.saved = saved

    def connected(self):
        self.online.set()

    async def tapped(self, tap):
        self.taps.append(tap)
        await self.open.wait()
        return self.answer(tap)

    async def heard(self, message):
        self.messages.append(message)
        await self.open.wait()
        return self.answer(message) if message.answerable else None

    async def opened_home(self, sender):
        return Card("Home", (line("Home"),))

    async def cursor(self):
        return self.saved

    async def save_cursor(self, cursor):
        self.saved = cursor

    def try_again(self, place):
        return Toast("Please try again.", refused=True)

    async def stop(self):
        self.task.cancel()
        await asyncio.gather(self.task, return_exceptions=True)


@pytest.fixture(params=FAKED)
def platform(request):
    """A file about one messenger overrides this."""
    return PLATFORMS[request.param]


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def fake(platform, clock):
    async with fake_of(platform.name)(now=clock) as fake:
        fake.enforce_rates = False
        yield fake
    assert fake.violations == []


@pytest.fixture
def bot(fake):
    return fake.add_bot()


@pytest.fixture
async def cleanup(fake):
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def open_bot(platform, fake, cleanup):
    async def open_bot(bot):
        adapter = platform.open(bot.secrets, fake.url)
        cleanup.push_async_callback(adapter.close)
        await adapter.identify()
        return adapter

    return open_bot


@pytest.fixture
async def adapter(open_bot, bot):
    return await open_bot(bot)


@pytest.fixture
def listen(cleanup):
    async def listen(adapter, answer=lambda event: Toast("Noted"), cursor=None):
        recorder = Recorder(answer, cursor)
        recorder.task = asyncio.create_task(adapter.listen(recorder))
        cleanup.push_async_callback(recorder.stop)
        await asyncio.wait_for(recorder.online.wait(), 20)
        return recorder

    return listen


@pytest.fixture
async def heard(listen, adapter):
    return await listen(adapter)
