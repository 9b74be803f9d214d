"""One bot's connection. Every agent with the same token shares it."""

import asyncio
import itertools
import logging
from collections.abc import Callable, Mapping

from adapters.interface import Adapter, DeliveryError, Platform
from bot.app import App
from bot.chat.bot import Bot
from bot.chat.listener import ChatListener
from bot.chat.menu import set_menu
from bot.delivery import retries
from bot.delivery.chat.sender import ChatSender
from bot.delivery.workers import Workers
from bot.ops.health import BotHealth, BotState
from storage import messages
from storage.engine.transaction import Signal

log = logging.getLogger(__name__)

RECOVERY_TIME = 20  # a connection that has lasted this long has recovered


class Connection:
    """One that is not `active` only looks things up: another replica listens and sends."""

    def __init__(
        self,
        app: App,
        platform: Platform,
        secrets: Mapping[str, str],
        scopes: frozenset[str],
        on_duty: Callable[[], bool],
    ) -> None:
        self.secrets = secrets
        self.active = on_duty()
        self._on_duty = on_duty
        self.adapter: Adapter | None = None  # once it is known to work
        self.bot = Bot(app, platform, "", scopes)
        self._hung_up = False
        self._app = app
        self._name: str | None = None
        self._state: BotState = "connecting"
        self._problem: str | None = None
        self._chats: Workers | None = None
        self._menu: asyncio.Task[None] | None = None
        self._task = asyncio.create_task(self._run())

    @property
    def health(self) -> BotHealth:
        agents = tuple(sorted(filter(None, self.bot.scopes)))
        return BotHealth(self.bot.platform.name, self._name, agents, self._state, self._problem)

    @property
    def outdated(self) -> bool:
        """Whether the bot has passed to this replica, or from it, since the connection was made."""
        return self._hung_up or self.active != self._on_duty()

    def wake(self, chat: str) -> None:
        if self._chats:
            self._chats.wake(chat)

    async def serve(self, scopes: frozenset[str]) -> None:
        """Speaks for these agents from now on."""
        added = scopes - self.bot.scopes
        if added and self._chats:
            await self._take_over(added)
        self.bot.scopes = scopes

    def hang_up(self) -> None:
        """Stops listening at once. A send that is under way may finish."""
        if not self._hung_up:
            self._hung_up = True
            self._task.cancel()

    async def close(self) -> None:
        self.hang_up()
        await asyncio.wait([self._task])

    async def _run(self) -> None:
        platform = self.bot.platform
        adapter: Adapter | None = None
        failures = itertools.count(1)
        try:
            while True:
                started = self._app.clock.now()
                try:
                    adapter = adapter or platform.open(
                        self.secrets, self._app.settings.api_url(platform.name)
                    )
                    await self._connect(adapter)
                    return await asyncio.Future()
                except Exception as error:
                    if self._hung_up:  # an error on the way out has taken the cancellation's place
                        return None
                    if self._app.clock.now() - started > RECOVERY_TIME:
                        failures = itertools.count(1)
                    await self._app.clock.wait(self._app.clock.now() + self._fail(error, next(failures)))
        finally:
            if self._menu:
                self._menu.cancel()
            if self._chats:
                await self._chats.stop()
            if adapter:
                await adapter.close()

    async def _connect(self, adapter: Adapter) -> None:
        if self.adapter is None:
            me = await adapter.identify()
            self.bot.id, self._name, self.adapter = me.id, me.name, adapter
            if adapter.warning:
                log.warning("%s", adapter.warning)
        if not self.active:
            self._state, self._problem = "standby", None
            return
        if self._chats is None:
            await self._take_over(self.bot.scopes)
            self._chats = Workers(self._app.clock, ChatSender(self.bot, adapter, self._on_duty).step)
            self._app.db.signals.publish(Signal("messages"))
            self._menu = asyncio.create_task(set_menu(adapter, self._app.config))
        await adapter.listen(ChatListener(self.bot, self._connected))

    def _connected(self) -> None:
        if self._state != "connected":
            log.info("Connected to %s as %s.", self.bot.platform.title, self._name)
        self._state, self._problem = "connected", None

    async def _take_over(self, scopes: frozenset[str]) -> None:
        await self._app.db.write(
            lambda tx: messages.take_over(tx, self.bot.platform.name, scopes, self.bot.id)
        )

    def _fail(self, error: Exception, failures: int) -> float:
        """Notes the problem, and says how long to wait."""
        known = (
            error if isinstance(error, DeliveryError) else DeliveryError(f"{type(error).__name__}: {error}")
        )
        problem = self._app.masker.text(str(known))
        if problem != self._problem:
            log.warning(
                "%s: %s", self.bot.platform.title, problem, exc_info=None if known is error else error
            )
        self._state, self._problem = "failing", problem
        return known.retry_after or retries.delay(
            retries.CHAT_REFUSED if known.permanent else retries.CONNECTION, failures
        )
