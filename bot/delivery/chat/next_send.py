"""Chooses what a bot does next in a chat: the most urgent message that the pace allows."""

from typing import NamedTuple

from bot.chat.bot import Bot
from bot.delivery.chat import backlog
from bot.delivery.chat.rate_limiter import RateLimiter
from storage import kv, messages
from storage.engine.transaction import Transaction
from storage.models import Message


class NextSend(NamedTuple):
    message: Message | None
    again_at: float | None = None
    held_back: bool = False  # something is due, but the pace does not allow it
    at_limit: bool = False
    has_backlog_line: bool = False


def look(tx: Transaction, bot: Bot, lane: messages.ChatQueue, pace: RateLimiter) -> NextSend:
    edit, send, full = pace.wait(tx, "edit"), pace.wait(tx, "send"), pace.full_channels(tx)
    if not (edit and send):
        message = messages.next_due(tx, lane, edits=not edit, posts=not send, full_channels=list(full))
        if message:
            return NextSend(message)
    held_back = messages.next_due(tx, lane, edits=True, posts=True, full_channels=()) is not None
    times = [tx.now + wait for wait in (edit, send, *full.values()) if wait and held_back]
    again_at = min(filter(None, [*times, messages.next_later(tx, lane)]), default=None)
    has_line = kv.get(tx, backlog.key_of(bot, lane.chat)) is not None
    return NextSend(None, again_at, held_back, any(wait > 10 for wait in full.values()), has_line)
