"""The one line that stands for the cards that a chat's pace is holding back, and says how many expired.

It is outside the channel's limits, since it is needed just when they are used up.
"""

from bot.chat.bot import Bot
from bot.delivery.chat.next_send import NextSend
from bot.requests import outbox
from storage import chat_state, messages
from storage.chat_state import BacklogLine
from storage.engine.transaction import Transaction
from storage.models import Priority

WORTH_A_LINE = 20  # fewer than this arrive soon enough, unless a channel's limit or a deadline is near
FIRST_UPDATE = 2
MAX_UPDATE_INTERVAL = 60


def exists(tx: Transaction, bot: Bot, queue: messages.ChatQueue) -> bool:
    return bool(chat_state.backlog_line(tx, _name(bot, queue)) or messages.backlog(tx, queue).cards)


def update(tx: Transaction, bot: Bot, queue: messages.ChatQueue, next_send: NextSend) -> float | None:
    """Posts, corrects or closes the line. Says when to look again, if it is open."""
    name, waiting = _name(bot, queue), messages.backlog(tx, queue)
    state = chat_state.backlog_line(tx, name)
    line = messages.get(tx, state.key) if state else None
    if state is None or line is None:
        return _open(tx, name, queue, waiting, next_send)
    if waiting.cards and tx.now < state.update_at <= tx.now + MAX_UPDATE_INTERVAL:
        return state.update_at
    expired = messages.count_expired_unseen(tx, queue, line.data.get("first", 0), line.created_at)
    if (waiting.cards, expired) != (line.data["count"], line.data.get("expired", 0)):
        data = line.data | {"count": waiting.cards, "expired": expired}
        messages.refresh(tx, line, Priority.FEEDBACK, data=data)
    # Its edits share the cards' budget, so they come ever less often.
    again_at = tx.now + min(2**line.version, MAX_UPDATE_INTERVAL)
    chat_state.save_backlog_line(tx, name, BacklogLine(again_at, line.key) if waiting.cards else None)
    return again_at if waiting.cards else None


def _open(
    tx: Transaction, name: str, queue: messages.ChatQueue, waiting: messages.Backlog, next_send: NextSend
) -> float | None:
    if waiting.first_request is None or waiting.post_by is None:
        return None
    too_late = waiting.post_by < (next_send.again_at or tx.now)
    if waiting.cards < WORTH_A_LINE and not (next_send.at_limit or too_late):
        return None
    cards = messages.of_request(tx, waiting.first_request)
    first = next(it for it in cards if (it.platform, it.chat) == (queue.platform, queue.chat))
    if first.error and waiting.cards < WORTH_A_LINE:
        return None  # what holds the card back would hold the line back too
    to = outbox.Address(first.platform, first.scope, first.chat, first.topic)
    line = outbox.post(tx, to, "backlog", Priority.FEEDBACK, count=waiting.cards, first=first.request)
    chat_state.save_backlog_line(tx, name, BacklogLine(tx.now + FIRST_UPDATE, line.key))
    return tx.now + FIRST_UPDATE


def _name(bot: Bot, queue: messages.ChatQueue) -> str:
    return f"{bot.platform.name}:{bot.id}:{queue.chat}"
