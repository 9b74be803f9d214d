"""A call that was made earlier."""

from typing import NamedTuple

from bot.risk.model import Call


class PastCall(NamedTuple):
    """The defaults describe a call in a runtime's log, which no policy saw."""

    agent: str
    call: Call
    at: float
    source: str  # where to find it: `#42`, or a log's name and line
    status: str = "approved"  # how it ended
    asked: bool = False  # whether it got a card
    cause: str = ""  # of its verdict, if it got no card
    kind: str = "approval"
    summary: str | None = None  # masked; None if the call has not been masked yet
