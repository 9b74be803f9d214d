import asyncio
import secrets
from contextlib import AsyncExitStack

import pytest

from bot.clock import Clock
from bot.ops import health
from tests.fakes.chat import eventually
from tests.harness import Nodgate


class Fleet(list):
    """Replicas, each in a home of its own with the same config and vault key."""

    def __init__(self, folder, database_url, stack):
        self._folder, self._database_url, self._stack = folder, database_url, stack
        self._key = secrets.token_urlsafe(32)

    async def add(self, *chats, clock=None, agent=None, **top):
        replica = Nodgate(self._folder / str(len(self)), clock, self._database_url)
        self.append(await self._stack.enter_async_context(replica))
        replica.forks = True
        replica.chats = {chat.name: chat for chat in chats}
        replica.configure(agent, **top)
        (replica.home / "vault.key").write_text(self._key)
        return replica

    async def spawn(self, *chats, **config):
        """Two processes. Each chat gets one bot."""
        first, second = await self.add(*chats, **config), await self.add(*chats, **config)
        for chat in chats:
            first.store(chat.add_bot().secrets)
        await asyncio.gather(first.launch(), second.launch())
        return first, second

    def bots(self, replica):
        """The state of its bots, by platform, as it last reported."""
        servers = replica.read(health.read).servers
        own = [it for it in servers if it.pid == replica.process.pid]
        return {bot.platform: bot.state for server in own for bot in server.bots}

    async def roles(self, chat):
        """The replica that holds this chat's bot, and the one on standby."""

        async def settled():
            await asyncio.sleep(0.1)
            by_state = {self.bots(replica).get(chat.name): replica for replica in self}
            return by_state.keys() == {"connected", "standby"} and (
                by_state["connected"],
                by_state["standby"],
            )

        return await eventually(settled)


@pytest.fixture
async def clock():
    """Other processes cannot follow a clock that jumps."""
    return Clock()


@pytest.fixture
async def fleet(tmp_path, postgres, open_chat):
    async with AsyncExitStack() as stack:
        yield Fleet(tmp_path, postgres.new_database(), stack)
