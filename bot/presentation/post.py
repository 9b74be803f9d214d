"""What the functions that word a message give back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from adapters.content import Button, Card, File, Style
from bot.requests.kinds.question import TOGGLE
from storage.models import Message

T = TypeVar("T")

READABLE_LABEL = 24  # about what a phone shows of one of two buttons in a row


@dataclass(frozen=True, slots=True)
class Post:
    """A message of the outbox, in words."""

    card: Card
    files: tuple[File, ...] = ()  # they go first
    keeps_until: float = 0  # it waits out quiet hours that end before this


def button(message: Message, action: str, label: str, style: Style = "plain") -> Button:
    """Its data names the stored message, which was committed before it was sent."""
    return Button(label, f"{message.key}:{action}", style, is_checkbox=action.startswith(TOGGLE))


def in_rows(buttons: Sequence[T], width: int) -> list[tuple[T, ...]]:
    return [tuple(buttons[start : start + width]) for start in range(0, len(buttons), width)]
