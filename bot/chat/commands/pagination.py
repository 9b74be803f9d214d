"""Lists that fit one message, whatever the agents wrote."""

import re
from collections.abc import Callable, Sequence

from adapters import PLATFORMS
from adapters.content import Block, Button, Card, Quoted, Words, line
from bot.presentation.text import quoted


def fitted(platform: str, most: int, card_with: Callable[[int], Card]) -> Card:
    """The card with as many entries as fit."""
    cards = map(card_with, range(most, 1, -1))
    return next(filter(PLATFORMS[platform].fits, cards), None) or card_with(min(most, 1))


def excerpt(platform: str, text: str, longest: int = 80) -> Quoted:
    """The start of someone else's text. Marks that the platform would alter are blotted out."""
    span = quoted(text, longest)
    exact = PLATFORMS[platform].fits(Card("", (line(span),)))
    return span if exact else Quoted(re.sub(r"[^\w ./:…-]", "�", span.text))


def titled(title: str, blocks: Sequence[Block] = (), buttons: Sequence[tuple[Button, ...]] = ()) -> Card:
    return Card(title, (line(Words(title, "bold")), *blocks), tuple(filter(None, buttons)))
