"""How many commands get an answer. Taps, and replies to cards, never come here."""

from bot.chat.commands.audience import Audience
from bot.config.model import HOUR, MINUTE
from storage import kv
from storage.engine.transaction import Transaction

COMMANDS_A_MINUTE = 20  # for each person, across chats and platforms
STRANGERS_A_MINUTE = 30  # messages to strangers in private, on each platform
STRANGERS_AN_HOUR = 3  # messages to strangers in each group


def left(tx: Transaction, person: str) -> int:
    """Below zero once the person has been told to try later."""
    return COMMANDS_A_MINUTE - int(kv.number(tx, f"commands:{person}"))


def spend(tx: Transaction, person: str) -> None:
    _count(tx, f"commands:{person}", MINUTE)


def may_tell_stranger(tx: Transaction, audience: Audience) -> bool:
    """Counted together, since strangers are many and their messages share the pace with cards."""
    to = audience.to
    if audience.private:
        return _count(tx, f"strangers:{to.platform}", MINUTE) <= STRANGERS_A_MINUTE
    here = f"strangers:{to.platform}:{to.chat}"
    return _count(tx, f"{here}:{audience.person}", HOUR) == 1 and _count(tx, here, HOUR) <= STRANGERS_AN_HOUR


def _count(tx: Transaction, key: str, seconds: float) -> int:
    """In a period that begins with its first act, and leaves nothing behind."""
    mark = kv.get(tx, key)
    return kv.add(tx, key, until=mark.expires_at if mark else tx.now + seconds)
