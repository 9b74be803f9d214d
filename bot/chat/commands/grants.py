"""What people have allowed or ordered ahead of time, with a button to take each back."""

from functools import partial

from adapters.content import Block, Card, Words, line
from adapters.events import Toast
from bot.access.readers import ChatReaders
from bot.app import App
from bot.chat.commands.audience import Audience
from bot.chat.commands.pagination import excerpt, fitted, titled
from bot.chat.commands.parser import number_in
from bot.overrides.changes import revoke
from bot.presentation.language import Gettext
from bot.presentation.overrides import describe, given_by
from bot.presentation.post import Post, button, in_rows
from storage import messages, overrides
from storage.engine.transaction import Transaction
from storage.models import Message, Override, Priority

PAGE = 10


def compose(tx: Transaction, app: App, message: Message, _: Gettext) -> Post:
    audience, after = Audience.of(app, message), message.data.get("after", 0)
    every = _live(tx, audience)
    found = [it for it in every if it.id > after] or every
    if not found:
        return Post(titled(_("No grant or mode is in force.")))

    def card_with(count: int) -> Card:
        page = found[:count]
        blocks = [block for override in page for block in _entry(tx, audience, override)]
        revokes = [
            button(message, f"revoke:{it.id}", _("Revoke {number}").format(number=it.id), "deny")
            for it in page
            if audience.manages(it.agent)
        ]
        more = (button(message, f"after:{page[-1].id}", _("More")),) if len(every) > count else ()
        title = _("Grants and modes in force: {n}").format(n=len(every))
        return titled(title, blocks, (*in_rows(revokes, 3), more))

    return Post(fitted(message.platform, min(len(found), PAGE), card_with))


def tapped(tx: Transaction, audience: Audience, message: Message, action: str) -> Toast:
    _, (verb, _colon, number) = audience.language, action.partition(":")
    if verb == "after":
        messages.refresh(
            tx, message, Priority.FEEDBACK, data=message.data | {"after": number_in(number) or 0}
        )
        return Toast("")
    listed = _live(tx, Audience.of(audience.app, message))
    override = next((it for it in listed if verb == "revoke" and it.id == number_in(number)), None)
    if override:
        revoke(tx, audience.app, audience.actor, override)
    messages.refresh(tx, message, Priority.FEEDBACK)
    return Toast(_("Revoked.")) if override else Toast(_("That is no longer in force."), refused=True)


def _live(tx: Transaction, audience: Audience) -> list[Override]:
    agents, to = set(audience.agents), audience.to
    group = ChatReaders(audience.app, agents, to.platform, to.chat)  # hides what a rule routes elsewhere
    theirs = (it for it in overrides.live(tx) if it.agent in agents and it.kind != "pause")
    return [it for it in theirs if audience.private or group.see_override(it)]


def _entry(tx: Transaction, audience: Audience, override: Override) -> list[Block]:
    _, name = audience.language, Words(f"{override.id} · {override.agent}", "bold")
    return [
        line(name, " · ", given_by(_, audience.app, override, tx.now)),
        line(*describe(_, tx, override, partial(excerpt, audience.to.platform))),
    ]
