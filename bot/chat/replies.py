"""A reply to a card, or to the prompt that follows "Deny with reason" or "Type an answer"."""

import re
import unicodedata

from adapters.events import IncomingMessage, Toast
from bot.access.permissions import can_decide
from bot.app import App
from bot.chat import comments
from bot.chat.bot import WRITING_TIME, Bot
from bot.chat.commands.audience import Audience
from bot.presentation.toasts import answer
from bot.requests.kinds import QUESTION, kind_of
from bot.requests.kinds.question import understand
from bot.requests.voting import Response, VoteResult, check_groups, comment, vote
from storage import messages, models, requests
from storage.engine.transaction import Transaction

YES = "yes y ok okay approve 👍 :+1 :thumbsup 同意 批准 执行 授权 通过 允许"
NO = "no n deny 👎 :-1 :thumbsdown 拒绝 取消 驳回 不同意"
WORDS = dict.fromkeys(YES.split(), "approve") | dict.fromkeys(NO.split(), "deny")

# Slack sends an emoji as its :name:
_SKIN_TONE = re.compile("[\U0001f3fb-\U0001f3ff\ufe0f]|:skin-tone-[2-6]:")


def choice_in(text: str) -> str | None:
    """Only a whole reply counts, so "not approved" and "ok but later" decide nothing. Nor does a question."""
    return WORDS.get(_word(text))


def _word(text: str) -> str:
    return _SKIN_TONE.sub("", unicodedata.normalize("NFKC", text)).casefold().strip().rstrip(".!,;:。、~ ")


def _as_declared(request: models.Request, text: str, choice: str) -> str:
    """The request's own choice of that very word, if it means the same."""
    same = (it for it in request.terms.choices if it.approves == (choice == "approve"))
    return next((it.id for it in same if _word(it.label) == _word(text)), choice)


async def replied(bot: Bot, message: IncomingMessage, to: models.Message) -> Toast | None:
    if (sender := message.sender) is None:
        return None
    app, person, _ = bot.app, bot.person(sender), bot.language(message.place)
    audience = Audience.at(bot, sender, message.place, message.kind)
    actor = audience.actor
    await check_groups(app, to.request or 0, person)

    def unit(tx: Transaction) -> Toast | None:
        request = requests.get(tx, to.request or 0)
        if request is None or not bot.is_new(tx, message):
            return None
        bot.awaited_text(message.place, sender).drop(tx)
        choice, note = _meaning(tx, app, request, person, message.text, to)
        if choice is None:
            kept = comment(tx, app, actor, request, message.text)
            if kept and request.status == "pending":
                comments.post(tx, audience, request, message.text)
            return None
        result = vote(tx, app, request, Response(actor, choice, note, chat=to.chat, tapped=to.key))
        if isinstance(result, VoteResult) and not result.repeat:
            return None  # the card itself will show it
        if not can_decide(app, request, person) and not message.answerable:
            return None  # a stranger must not make us post in a group
        return bot.say(tx, message, answer(_, app, result).text)

    return await app.db.write(unit)


def _meaning(
    tx: Transaction, app: App, request: models.Request, person: str, text: str, to: models.Message
) -> tuple[str | None, str | None]:
    """The choice that a reply makes, and its note. A mere comment makes none."""
    kind, choice = kind_of(request), choice_in(text)
    if to.kind == "prompt" or (not choice and _was_prompted(tx, request, person)):
        return kind.typed_choice, text
    if kind is QUESTION:
        return understand(request, text)
    if choice:
        return _as_declared(request, text, choice), None
    asks_for_changes = kind.reply_asks_for_changes and request.status == "pending"
    return ("deny", text) if asks_for_changes and can_decide(app, request, person) else (None, None)


def awaiting(tx: Transaction, bot: Bot, message: IncomingMessage) -> models.Message | None:
    """The prompt or notification that plain text answers: the last one whose button its sender pressed.

    It stays that one even if its request has ended, so that the text never decides another.
    """
    key = message.sender and bot.awaited_text(message.place, message.sender).get(tx)
    last = messages.get(tx, key) if key else None
    if last is None or last.kind != "prompt":
        return last
    if choice_in(message.text) and not last.data.get("question"):
        return None  # a bare "yes" may answer a question, but it is no reason for a denial
    if not bot.platform.capabilities.replies:
        return last
    # The prompt asked for a reply. Plain text will do only where it can be meant for nothing else.
    here = messages.open_prompts(tx, bot.platform.name, bot.id, message.place.chat, tx.now - WRITING_TIME)
    is_ambiguous = len({it.request for it in here}) > 1
    return last if message.kind == "private" and not is_ambiguous else None


def _was_prompted(tx: Transaction, request: models.Request, person: str) -> bool:
    prompts = (it for it in messages.of_request(tx, request.number) if it.kind == "prompt")
    recent = (it for it in prompts if it.created_at > tx.now - WRITING_TIME)
    return request.status == "pending" and any(it.data["person"] == person for it in recent)
