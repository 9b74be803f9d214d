"""Chooses what a bot does next in a chat: the most urgent message that the pace allows."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.delivery.chat.rate_limiter import RateLimiter
from storage import messages
from storage.engine.transaction import Transaction
from storage.models import Message, Priority

MAX_URGENT_IN_A_ROW = 4  # then an agent whose cards are not high risk gets a turn


class NextSend(NamedTuple):
    message: Message | None
    again_at: float | None = None
    at_limit: bool = False  # one of the chat's channels has used up its limit


def choose(
    tx: Transaction, queue: messages.ChatQueue, pace: RateLimiter, recent: Sequence[Message]
) -> NextSend:
    """`recent` has the cards that were last posted in this chat, oldest first."""
    edit, send, full = pace.wait(tx, "edit"), pace.wait(tx, "send"), pace.full_channels(tx)
    if not (edit and send):
        message = messages.next_due(tx, queue, edits=not edit, posts=not send, full_channels=list(full))
        if message and message.kind == "card" and message.message_id is None:
            message = _fairest(messages.next_cards(tx, queue, list(full)) or [message], recent)
        if message:
            return NextSend(message)
    held_back = messages.next_due(tx, queue, edits=True, posts=True, full_channels=()) is not None
    times = [tx.now + wait for wait in (edit, send, *full.values()) if wait and held_back]
    again_at = min(filter(None, [*times, messages.next_later(tx, queue)]), default=None)
    return NextSend(None, again_at, any(wait > 10 for wait in full.values()))


def _fairest(cards: Sequence[Message], recent: Sequence[Message]) -> Message:
    """High risk first, and then the card of the agent that has gone longest without one."""
    last_turn = {card.scope: turn for turn, card in enumerate(recent, 1)}
    urgent = [card.priority == Priority.HIGH_RISK for card in recent[-MAX_URGENT_IN_A_ROW:]]
    by_risk = sum(urgent) < MAX_URGENT_IN_A_ROW
    return min(cards, key=lambda it: (it.priority if by_risk else 0, last_turn.get(it.scope, 0), it.rank))
