"""The answer to a comment on a card: a button that passes the comment on to the agent."""

from adapters.content import Card, Words, line
from adapters.events import Toast
from bot.app import App
from bot.chat.commands.audience import Audience
from bot.chat.commands.pagination import excerpt
from bot.presentation.language import Gettext
from bot.presentation.post import Post, button
from bot.presentation.status import outcome
from bot.presentation.text import display_name
from bot.presentation.toasts import answer, stale
from bot.requests.voting import Response, note_of, vote
from storage import messages, requests
from storage.engine.transaction import Transaction
from storage.models import Message, Priority, Request


def post(tx: Transaction, audience: Audience, request: Request, text: str) -> None:
    if note := note_of(audience.app, text):
        audience.post(tx, "comment", number=request.number, note=note)


def compose(tx: Transaction, app: App, message: Message, _: Gettext) -> Post | None:
    request = requests.get(tx, message.data["number"])
    if request is None or (request.status != "pending" and message.message_id is None):
        return None
    who = display_name(app.config, message.data["person"])
    title = "💬 " + _("{who} on #{number}:").format(who=who, number=request.number)
    said = line(Words(title, "bold"), " ", excerpt(message.platform, message.data["note"], 200))
    if request.status != "pending":
        return Post(Card(title, (said, line(outcome(_, app, request))), silent=True))
    hint = line(
        _("Kept as a comment. Sending it denies this call, so that the agent can try again your way.")
    )
    send = button(message, "send", _("Send as a request for changes"), "deny")
    return Post(Card(title, (said, hint), ((send,),), silent=True))


def tapped(tx: Transaction, audience: Audience, message: Message, action: str) -> Toast:
    _, app, request = audience.language, audience.app, requests.get(tx, message.data["number"])
    if request is None or action != "send":
        return stale(_)
    if audience.person != message.data["person"]:
        return Toast(_("Only whoever wrote that comment can send it."), refused=True)
    result = vote(tx, app, request, Response(audience.actor, "deny", message.data["note"]))
    messages.refresh(tx, message, Priority.FEEDBACK)
    return answer(_, app, result)
