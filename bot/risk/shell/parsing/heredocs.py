"""Finds where a here-document ends."""

import re
from typing import NamedTuple

from bot.risk.shell.parsing.syntax import Redirect, Unreadable
from bot.risk.shell.parsing.words import WordReader

_LINE = re.compile(r"[^\n]*+\n?")
_CONTINUED_LINE = re.compile(r"(?:[^\n\\]++|\\.?)*+\n?", re.S)


class Heredoc(NamedTuple):
    """One that has been opened. Its body starts on the next line."""

    redirect: Redirect
    delimiter: str
    quoted: bool

    def read(self, reader: WordReader, *, in_substitution: bool) -> None:
        lines = []
        while raw := reader.expect(_LINE if self.quoted else _CONTINUED_LINE)[0]:
            line = raw.lstrip("\t") if self.redirect.operator == "<<-" else raw
            joined = line.removesuffix("\n").replace("\\\n", "")
            if joined == self.delimiter:
                break
            if in_substitution and joined.startswith(self.delimiter) and ")" in joined:
                raise Unreadable  # bash ends the heredoc here, and other shells do not
            lines.append(line)
        body = "".join(lines)
        self.redirect.target = body if self.quoted else reader.reader_of(body).interpolated("")
