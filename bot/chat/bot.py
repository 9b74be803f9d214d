"""One connected bot, as the code that answers people sees it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from adapters.events import IncomingMessage, Place, Sender, Toast
from adapters.interface import Platform
from bot.app import App
from bot.config.model import DAY
from bot.group_membership import person_of
from bot.presentation.language import Gettext, language_in
from bot.requests import outbox
from storage import kv
from storage.engine.transaction import Transaction
from storage.models import Priority


@dataclass(slots=True)
class Bot:
    app: App
    platform: Platform
    id: str
    scopes: frozenset[str]  # the agents that it speaks for, and "" if it is the shared bot
    _posting: dict[str, asyncio.Event] = field(default_factory=dict)

    @contextmanager
    def posting(self, chat: str) -> Iterator[None]:
        """Spans a send and the commit that records it."""
        self._posting[chat] = asyncio.Event()
        try:
            yield
        finally:
            self._posting.pop(chat).set()

    async def catch_up(self, chat: str) -> None:
        """An answer to a card can overtake the platform's word that the card has arrived."""
        if recorded := self._posting.get(chat):
            with suppress(TimeoutError):
                await asyncio.wait_for(recorded.wait(), 1)

    def person(self, sender: Sender) -> str:
        return person_of(self.app.config, self.platform.name, sender.id)

    def language(self, place: Place) -> Gettext:
        return language_in(self.app.config, self.platform.name, place.chat, place.topic)

    def address(self, place: Place) -> outbox.Address:
        return outbox.Address(self.platform.name, min(self.scopes), place.chat, place.topic)

    def is_new(self, tx: Transaction, message: IncomingMessage) -> bool:
        """False for a message that the platform has delivered before."""
        key = f"heard:{self.platform.name}:{self.id}:{message.place.chat}:{message.id}"
        return kv.add(tx, key, until=tx.now + 2 * DAY) == 1

    def say(self, tx: Transaction, message: IncomingMessage, text: str) -> Toast | None:
        """Answers in our own words: to the sender alone where that can be done, or else in the chat."""
        if message.answerable and len(text) <= 200:
            return Toast(text, refused=True)
        outbox.post(tx, self.address(message.place), "text", Priority.REPLY, text=text)
        return None
