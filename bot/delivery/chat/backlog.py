"""The one line that stands for the cards that a chat's pace is holding back.

It is outside the channel's limits, since it is needed just when they are used up.
"""

from bot.chat.bot import Bot
from bot.requests import outbox
from storage import kv, messages
from storage.engine.transaction import Transaction
from storage.models import Priority

WORTH_A_LINE = 20  # fewer than this arrive soon enough, unless a channel's limit is the cause


def key_of(bot: Bot, chat: str) -> str:
    return f"backlog:{bot.platform.name}:{bot.id}:{chat}"


def update(tx: Transaction, bot: Bot, lane: messages.ChatQueue, at_limit: bool) -> float | None:
    """Posts, corrects or closes the line. Says when to look again, if it is open."""
    key = key_of(bot, lane.chat)
    mark = kv.get(tx, key)
    count = messages.count_unsent_cards(tx, lane)
    line = messages.get(tx, mark.text) if mark else None
    if mark is None or line is None:
        first = messages.next_due(tx, lane, edits=False, posts=True, full_channels=())
        if first is None or count < (1 if at_limit else WORTH_A_LINE):
            return None
        to = outbox.Address(first.platform, first.scope, first.chat, first.topic)
        kv.put(tx, key, tx.now + 2, outbox.post(tx, to, "backlog", Priority.FEEDBACK, count=count).key)
        return tx.now + 2
    if count and tx.now < mark.number:
        return mark.number
    if count != line.data["count"]:
        messages.refresh(tx, line, Priority.FEEDBACK, data={"count": count})
    if not count:
        kv.drop(tx, key)
        return None
    # Its edits share the cards' budget, so they come ever less often.
    again_at = tx.now + min(2**line.version, 60)
    kv.put(tx, key, again_at, line.key)
    return again_at
