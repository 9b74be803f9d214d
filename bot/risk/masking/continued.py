"""Reads a command that goes on over several lines as the one line that it is to a shell."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from bot.risk.masking.inert import Span, could_be_a_command

# A comment ends with its line, whatever its last character. PowerShell continues with a backtick.
_CONTINUED = re.compile(r"^[^#\n]*?(?P<mark>(?<!\\)\\\r?\n|(?<= )`\r?\n)", re.MULTILINE)


def is_continued(text: str) -> bool:
    return any(mark in text for mark in ("\\\n", "\\\r\n", " `\n", " `\r\n"))


class Joined:
    def __init__(self, original: str) -> None:
        self._original = original
        marks = [match.span("mark") for match in _CONTINUED.finditer(original)]
        self._starts = [0, *(end for _, end in marks)]
        self._ends = [*(start for start, _ in marks), len(original)]
        pieces = [original[start:end] for start, end in zip(self._starts, self._ends, strict=True)]
        self._offsets = [0, *accumulate(map(len, pieces))]
        self.text = "".join(pieces)

    def original_spans(self, span: Span) -> Iterator[Span]:
        """A span of the joined text, line by line. In case the lines are not one, no command is hidden."""
        start, end = span
        for line in range(bisect_right(self._offsets, start) - 1, bisect_left(self._offsets, end)):
            shift = self._starts[line] - self._offsets[line]
            first, last = max(start + shift, self._starts[line]), min(end + shift, self._ends[line])
            starts_the_line = line and not self._original[max(self._starts[line], first - 80) : first].strip(
                " \t\"'"
            )
            if first < last and not (starts_the_line and could_be_a_command(self._original[first:last])):
                yield first, last
