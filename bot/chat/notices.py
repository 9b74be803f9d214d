"""The short messages around a card."""

import math

from adapters import PLATFORMS
from adapters.content import Card, Mention, Words, line
from bot.app import App
from bot.presentation.cards import expiry, heading
from bot.presentation.language import Gettext
from bot.presentation.post import Post, button
from bot.presentation.status import waiting_for_line
from bot.presentation.text import call_in_brief, display_name, plain, quoted
from bot.requests.kinds import QUESTION
from storage import requests
from storage.engine.transaction import Transaction
from storage.models import Message


def text(tx: Transaction, app: App, message: Message, _: Gettext) -> Post:
    """Our own words, already translated."""
    words: str = message.data["text"]
    return Post(Card(words.partition("\n")[0], tuple(map(line, words.split("\n")))))


def reminder(tx: Transaction, app: App, message: Message, _: Gettext) -> Post | None:
    request = requests.get(tx, message.request or 0)
    if request is None or request.status != "pending":
        return None
    title = line(Words("⏰ " + _("Still waiting") + " · ", "bold"), *heading(_, request, "bold").spans)
    blocks = (
        title,
        line(quoted(call_in_brief(request))),
        expiry(_, request, tx.now),
        waiting_for_line(_, app, request, message.platform),
    )
    return Post(Card(plain([title]), blocks), keeps_until=math.inf)


def prompt(tx: Transaction, app: App, message: Message, _: Gettext) -> Post | None:
    """Asks for a typed answer or the reason of a denial, on a platform that has no forms."""
    request = requests.get(tx, message.request or 0)
    if request is None or request.status != "pending":
        return None
    platform, is_question = PLATFORMS[message.platform], request.kind == QUESTION.name
    if platform.capabilities.replies and is_question:
        ask = _("Reply to this message with your answer to #{number}.")
    elif platform.capabilities.replies:
        ask = _("Reply to this message with your reason for denying #{number}.")
    elif is_question:
        ask = _("Your next message to me will be your answer to #{number}.")
    else:
        ask = _("Your next message to me will be your reason for denying #{number}.")
    ask = ask.format(number=request.number)
    if platform.needs_mention and message.chat != message.data["user"]:
        ask += " " + _("In a group, mention me in it.")
    who = Mention(message.data["user"], display_name(app.config, message.data["person"]))
    return Post(Card(ask, (line(who, ": ", ask),), wants_reply=True))


def backlog(tx: Transaction, app: App, message: Message, _: Gettext) -> Post | None:
    expired = message.data.get("expired")
    unseen = _("{n} expired before their cards could be sent.").format(n=expired) if expired else ""
    if count := message.data["count"]:
        words = " · ".join(filter(None, ["⏳ " + _("{n} more waiting").format(n=count), unseen]))
        return Post(
            Card(words, (line(words),), ((button(message, "list", _("Show the list")),),), silent=True)
        )
    words = unseen or _("Every waiting card has been sent.")
    return Post(Card(words, (line(words),))) if message.message_id or unseen else None
