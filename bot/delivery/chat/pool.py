"""Keeps one connection for each token in the vault, and tells each when it has something to send."""

import asyncio
import hashlib
from collections import defaultdict
from functools import partial

from adapters import PLATFORMS
from adapters.interface import DeliveryError
from bot.app import App
from bot.delivery.chat.connection import Connection
from bot.ops.health import BotHealth
from storage import messages
from storage.engine.replicas import Replica
from storage.vault import SHARED


class Connections:
    def __init__(self, app: App, replica: Replica | None) -> None:
        self._app = app
        self._replica = replica
        self._open: dict[str, Connection] = {}
        self._by_scope: dict[tuple[str, str], Connection] = {}
        app.membership.lookup = self._members

    async def run(self) -> None:
        signals = self._app.db.signals
        try:
            with signals.watch("messages", self._announced), signals.watch("locks", self._hang_up_outdated):
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(signals.follow(["secrets", "config", "locks"], self._reconcile))
                    tasks.create_task(signals.follow(["messages"], self._wake_all, keyed=False))
        finally:
            await asyncio.gather(*(connection.close() for connection in self._open.values()))

    def health(self) -> tuple[BotHealth, ...]:
        """Each bot, and each that a channel needs but the vault has no token for."""
        config, missing = self._app.config, defaultdict(list)
        for agent in config.agents.values():
            for platform in {config.channels[name].platform for name in agent.channels}:
                if (platform, agent.name) not in self._by_scope:
                    missing[platform].append(agent.name)
        return (
            *(connection.health for connection in self._open.values()),
            *(
                BotHealth(platform, None, tuple(agents), "failing", self._why_missing(platform))
                for platform, agents in missing.items()
            ),
        )

    def _why_missing(self, platform: str) -> str:
        names = " and ".join(secret.name for secret in PLATFORMS[platform].secrets)
        return self._app.vault.problem or f"The vault needs {names}. Run `nodgate connect {platform}`."

    async def _reconcile(self) -> None:
        wanted = self._wanted()
        if self._replica:
            self._replica.wanted = set(wanted)
        outdated = [
            name
            for name, connection in self._open.items()
            if name not in wanted or connection.secrets != wanted[name][1] or connection.outdated
        ]
        await asyncio.gather(*(self._open[name].close() for name in outdated))
        for name in outdated:
            del self._open[name]
        for name, (platform, secrets, scopes) in wanted.items():
            if name in self._open:
                await self._open[name].serve(frozenset(scopes))
            else:
                self._open[name] = Connection(
                    self._app, PLATFORMS[platform], secrets, frozenset(scopes), partial(self._on_duty, name)
                )
        self._by_scope = {
            (connection.bot.platform.name, scope): connection
            for connection in self._open.values()
            for scope in connection.bot.scopes
        }
        await self._wake_all()

    def _on_duty(self, name: str) -> bool:
        return self._replica is None or self._replica.holds(name)

    def _hang_up_outdated(self, _: str) -> None:
        """Without waiting for `_reconcile`: one more poll would cut off the replica that has taken over."""
        for connection in self._open.values():
            if connection.outdated:
                connection.hang_up()

    def _wanted(self) -> dict[str, tuple[str, dict[str, str], set[str]]]:
        """Platform, secrets and scopes, by a name for the bot's token that gives nothing away."""
        wanted: dict[str, tuple[str, dict[str, str], set[str]]] = {}
        for platform in PLATFORMS.values():
            for scope in (SHARED, *self._app.config.agents):
                secrets = {it.name: self._app.vault.get(it.name, scope) or "" for it in platform.secrets}
                if all(secrets.values()):
                    name = hashlib.sha256(secrets[platform.identity.name].encode()).hexdigest()
                    wanted.setdefault(name, (platform.name, secrets, set()))[2].add(scope)
        return wanted

    def _announced(self, queue: str) -> None:
        if queue:
            self._wake(*queue.split("\n", 2))

    async def _wake_all(self) -> None:
        if self._open:
            for queue in await self._app.db.read(messages.queued_chats):
                self._wake(*queue)

    def _wake(self, platform: str, scope: str, chat: str) -> None:
        if connection := self._by_scope.get((platform, scope)):
            connection.wake(chat)

    async def _members(self, platform: str, group: str) -> frozenset[str] | None:
        """From the first bot that can see the group."""
        error = None
        for connection in list(self._open.values()):
            if connection.bot.platform.name == platform and connection.adapter:
                try:
                    return await connection.adapter.members(group)
                except DeliveryError as failure:
                    error = failure
        if error:
            raise error
        return None
