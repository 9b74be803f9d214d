"""Words each kind of message in the outbox, from the state of things at the moment that it is sent."""

from collections.abc import Callable

from bot.app import App
from bot.chat import comments, digest, follow_ups, notices, notifications
from bot.chat.commands import confirmation, grants, help, lists, login, modes, pausing, status
from bot.presentation import cards
from bot.presentation.language import Gettext, language_in
from bot.presentation.post import Post
from storage.engine.transaction import Transaction
from storage.models import Message

# None means that there is no longer anything to say.
Composer = Callable[[Transaction, App, Message, Gettext], Post | None]

COMPOSERS: dict[str, Composer] = {
    "card": cards.card,
    "text": notices.text,
    "reminder": notices.reminder,
    "prompt": notices.prompt,
    "outcome": follow_ups.compose,
    "comment": comments.compose,
    "notification": notifications.compose,
    "backlog": notices.backlog,
    "digest": digest.compose,
    "list": lists.waiting,
    "history": lists.history,
    "confirmation": confirmation.compose,
    "grants": grants.compose,
    "mode": modes.compose,
    "pausing": pausing.compose,
    "status": status.compose,
    "login": login.compose,
    "help": help.compose,
}


def compose(tx: Transaction, app: App, message: Message) -> Post | None:
    return COMPOSERS[message.kind](
        tx, app, message, language_in(app.config, message.platform, message.chat, message.topic)
    )
