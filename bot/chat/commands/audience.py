"""Who asks and who else can read the answer, which together settle what it may cover."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

from adapters import PLATFORMS
from adapters.events import ChatKind, Place, Sender
from bot.access import visibility
from bot.access.actors import Actor, NotAllowed
from bot.access.permissions import agents_of, can_decide, sees_all
from bot.access.roles import can_manage_agent, overseen_agents
from bot.access.routing import channels_in
from bot.app import App
from bot.chat.bot import Bot
from bot.presentation.language import Gettext, language_in
from bot.requests import outbox
from storage import audit, messages
from storage.engine.transaction import Transaction
from storage.listing import Filter
from storage.models import Message, Priority, Request


@dataclass(frozen=True, slots=True)
class Audience:
    app: App
    person: str
    to: outbox.Address
    private: bool

    @classmethod
    def at(cls, bot: Bot, sender: Sender, place: Place, kind: ChatKind) -> Self:
        audience = cls(bot.app, bot.person(sender), bot.address(place), kind == "private")
        # A slash command can reach an app from a channel that it is not in. One that posts there answers.
        channels, token = set(audience.channels), bot.platform.identity.name
        posting = [
            name
            for name, agent in bot.app.config.agents.items()
            if channels.intersection(agent.channels) and bot.app.vault.get(token, name)
        ]
        if audience.private or not posting or bot.scopes.intersection(posting):
            return audience
        return replace(audience, to=audience.to._replace(scope=posting[0]))

    @classmethod
    def of(cls, app: App, message: Message) -> Self:
        """The one that `post` stored a message for."""
        to = outbox.Address(message.platform, message.scope, message.chat, message.topic)
        return cls(app, message.data["person"], to, message.data["private"])

    @property
    def actor(self) -> Actor:
        return Actor(self.person, self.to.platform)

    @property
    def language(self) -> Gettext:
        return language_in(self.app.config, self.to.platform, self.to.chat, self.to.topic)

    @property
    def is_stranger(self) -> bool:
        return self.person not in self.app.config.people and not agents_of(self.app, self.person)

    @property
    def channels(self) -> list[str]:
        return [it.name for it in channels_in(self.app.config, self.to.platform, self.to.chat)]

    @property
    def agents(self) -> list[str]:
        """Those whose state may be shown here."""
        agents, here = self.app.config.agents, set(self.channels)
        theirs = overseen_agents(self.app, self.person)
        return [name for name in theirs if self.private or here.intersection(agents[name].channels)]

    def manages(self, agent: str) -> bool:
        return can_manage_agent(self.app, agent, self.person)

    def refuse(self, tx: Transaction, refusal: NotAllowed) -> str:
        """Records an attempt that the person's role does not allow, and words the refusal."""
        audit.record(tx, "command.refused", self.person, agent=refusal.agent, via=self.to.platform)
        return self.language(str(refusal))

    def agent_named(self, word: str) -> str | None:
        """Among those that the person may know of. Phones capitalise words."""
        config = self.app.config
        known = config.agents if sees_all(config, self.person) else agents_of(self.app, self.person)
        return word if word in known else next((it for it in known if it.lower() == word.lower()), None)

    def covers(self, tx: Transaction, request: Request) -> bool:
        """Whether a request may be shown here."""
        return visibility.can_see(self.app, request, self.actor) and (
            self.private or any(card.sent_at or card.channel for card in self.cards(tx, request))
        )

    def cards(self, tx: Transaction, request: Request) -> list[Message]:
        """Its cards for this chat, whether or not they have arrived."""
        here, found = (self.to.platform, self.to.chat), messages.cards_of(tx, request.number)
        return [it for it in found if (it.platform, it.chat) == here and self._can_see_bot_of(it.scope)]

    def _can_see_bot_of(self, scope: str) -> bool:
        """Each bot has its own private chat with a person, unless one slash command serves them all."""
        platform, vault = PLATFORMS[self.to.platform], self.app.vault
        token = platform.identity.name
        apart = self.private and not platform.capabilities.shared_commands
        return not apart or vault.get(token, scope) == vault.get(token, self.to.scope)

    def waiting(self, tx: Transaction, after: int = 0) -> Iterator[Request]:
        """Oldest first, and read only as far as it is used."""
        return visibility.waiting(tx, self.app, self.actor, self._here(after=after))

    def to_decide(self, tx: Transaction, tool: str | None) -> Iterator[Request]:
        found = visibility.waiting(tx, self.app, self.actor, self._here(named=tool))
        return (it for it in found if can_decide(self.app, it, self.person))

    def ended(self, tx: Transaction) -> list[Request]:
        return visibility.latest_ended(tx, self.app, self.actor, self._here())

    def post(self, tx: Transaction, kind: str, priority: Priority = Priority.REPLY, **data: Any) -> Message:
        # It names no request, or a "yes" in reply to it would decide one.
        return outbox.post(tx, self.to, kind, priority, person=self.person, private=self.private, **data)

    def post_card(self, tx: Transaction, request: Request) -> None:
        """Does nothing while the copy that was asked for last is still on its way."""
        asked_for = (it for it in self.cards(tx, request) if it.channel is None and it.topic == self.to.topic)
        if not any(it.due_at is not None and it.message_id is None and not it.error for it in asked_for):
            outbox.post(tx, self.to, "card", Priority.REPLY, request)

    def _here(self, **where: Any) -> Filter:
        """Others can read a group chat, so it shows only what is routed to it."""
        return Filter(channels=None if self.private else self.channels, **where)
