"""How much work judging one call may take. Nobody could review a larger call, so it is high, and soon.

Work is counted in steps and not timed, so that a call gets the same answer on any machine.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

STEPS = 1_500_000
# What the larger things cost. A word, a line or a JSON value costs a few steps.
COMMAND = 40
PATH = 20
ADDRESS = 50
STATEMENT = 20

_left: ContextVar[list[int] | None] = ContextVar("steps left", default=None)


class TooLarge(Exception):
    """The call's budget is spent."""


@contextmanager
def budget(most: int | None = None) -> Iterator[None]:
    """All that is judged inside shares one budget: every command, query and step of a call.

    A budget within another may take at `most` that many of its steps.
    """
    outer = _left.get() or [STEPS]
    share = outer[0] if most is None else min(most, outer[0])
    token = _left.set(left := [share])
    try:
        yield
    finally:
        _left.reset(token)
        outer[0] -= share - left[0]


def spend(steps: int) -> None:
    if left := _left.get():
        left[0] -= steps
        if left[0] < 0:
            raise TooLarge


def spend_characters(count: int) -> None:
    """For text that is only copied or scanned."""
    spend(1 + count // 16)
