"""How many commands get an answer. Taps, and replies to cards, never come here."""

from bot.chat.commands.audience import Audience
from bot.config.model import HOUR, MINUTE
from storage.engine.transaction import Transaction
from storage.rate_limits import count_in_period

COMMANDS_A_MINUTE = 20  # for each person, across chats and platforms
STRANGERS_A_MINUTE = 30  # messages to strangers in private, on each platform
STRANGERS_AN_HOUR = 3  # messages to strangers in each group


def left(tx: Transaction, person: str) -> int:
    """Below zero once the person has been told to try later."""
    return COMMANDS_A_MINUTE - count_in_period(tx, f"commands:{person}", MINUTE, hits=0)


def spend(tx: Transaction, person: str) -> None:
    count_in_period(tx, f"commands:{person}", MINUTE)


def may_tell_stranger(tx: Transaction, audience: Audience) -> bool:
    """Counted together, since strangers are many and their messages share the pace with cards."""
    to = audience.to
    if audience.private:
        return count_in_period(tx, f"strangers:{to.platform}", MINUTE) <= STRANGERS_A_MINUTE
    here = f"strangers:{to.platform}:{to.chat}"
    return (
        count_in_period(tx, f"{here}:{audience.person}", HOUR) == 1
        and count_in_period(tx, here, HOUR) <= STRANGERS_AN_HOUR
    )
