"""A place in the text of a command. It only moves forward, so time is linear."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from bot.risk.budget import spend
from bot.risk.shell.parsing.syntax import MAX_DEPTH, Composite, Piece, Unreadable, Word


class Scanner:
    def __init__(self, text: str, depth: int) -> None:
        self.text, self.at, self.depth = text, 0, depth

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        spend(1)
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def expect(self, pattern: re.Pattern[str]) -> re.Match[str]:
        if found := self.take(pattern):
            return found
        raise Unreadable

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Unreadable
        yield
        self.depth -= 1


def word_of(pieces: list[Piece], braces: bool = False) -> Word:
    literals = [piece for piece in pieces if isinstance(piece, str)]
    return Composite(pieces, braces) if braces or len(literals) < len(pieces) else "".join(literals)
