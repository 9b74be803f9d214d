"""How fast one bot may act in one chat: the platform's rates, its `retry_after`, and our channels' limits."""

from collections.abc import Iterator

from adapters.events import Place
from adapters.interface import Action
from bot.access.routing import channels_in
from bot.chat.bot import Bot
from storage import rate_limits
from storage.engine.transaction import Transaction

Hits = list[tuple[str, int, rate_limits.Windows]]


class RateLimiter:
    def __init__(self, bot: Bot, chat: str) -> None:
        self._bot = bot
        self._chat = chat
        self._key = f"{bot.platform.name}:{bot.id}"

    def wait(self, tx: Transaction, action: Action, channel: str | None = None) -> float:
        held = rate_limits.held_for(tx, f"{self._key}:{self._chat}")
        return max(held, 0, *(rate_limits.wait(tx, *limit) for limit in self._limits(action, channel)))

    def full_channels(self, tx: Transaction) -> dict[str, float]:
        """The channels in this chat that are at their limit, and how long each will be."""
        here = channels_in(self._bot.app.config, self._bot.platform.name, self._chat)
        waits = {it.name: rate_limits.wait(tx, f"sent:{it.name}", it.limits.windows) for it in here}
        return {name: wait for name, wait in waits.items() if wait > 0}

    def take(self, tx: Transaction, action: Action, channel: str | None, parts: int) -> Hits:
        """The platform counts each part of a card. Our channel's limit counts the card once."""
        limits = [*self._limits(action, channel), *list(self._limits(action, None)) * (parts - 1)]
        return [(key, rate_limits.record(tx, key, rate), rate) for key, rate in limits]

    def done(self, tx: Transaction, hits: Hits) -> None:
        """The platform counts from when it got the call, which may be as late as its answer."""
        for hit in hits:
            rate_limits.stamp(tx, *hit)

    def hold(self, tx: Transaction, seconds: float) -> None:
        rate_limits.hold(tx, f"{self._key}:{self._chat}", seconds)

    def _limits(self, action: Action, channel_name: str | None) -> Iterator[tuple[str, rate_limits.Windows]]:
        for rate in self._bot.platform.rates(Place(self._chat)):
            if action in rate.actions:
                where = self._chat if rate.per_chat else ""
                name = f"{rate.count}/{rate.seconds}:{'+'.join(sorted(rate.actions))}"
                yield f"pace:{self._key}:{where}:{name}", [(rate.count, rate.seconds)]
        channel = self._bot.app.config.channels.get(channel_name or "")
        if channel and channel.limits.windows and action != "edit":
            yield f"sent:{channel.name}", channel.limits.windows
