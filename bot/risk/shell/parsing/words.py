"""Reads one shell word: quotes, escapes and expansions."""

import re
from abc import ABC, abstractmethod
from typing import Self

from bot.risk.budget import spend
from bot.risk.shell.parsing.scanner import Scanner, word_of
from bot.risk.shell.parsing.syntax import (
    Parameter,
    Piece,
    Script,
    Substitution,
    Unreadable,
    Word,
)

_BARE = re.compile(r"""[^ \t\r\n'"\\$`;&|<>()]+""")
_WINDOWS_PATH = re.compile(r"""(?:[A-Za-z]:|~|%\w+%|\$env:\w+)\\[^ \t\r\n'"$`;&|<>()]*(?![^ \t\r\n])""")
_PATTERN_GROUP = re.compile(r"(?<=[@!?+*])\([\w.|*/-]*\)")
# As zsh's glob qualifiers, `(e-code-)` and `(+name)` run code, and `(P-word-)` adds a word.
_ACTIVE_QUALIFIER = re.compile(r"[eP](.).*\1")
_ZSH_EXPANSION = re.compile(r"[~=^]+[\w{(@*]")
_ZSH_ASSIGNMENT = re.compile(r"(?:\[[^\]]*\]:{0,2}|::)=")
_PLAIN_QUOTED = re.compile(r"""'[^'"\\$`}]*'""")
_ORDINARY = re.compile(r"""[^'"\\$`()}]+""")
_ORDINARY_TEXT = re.compile(r'[^"\\$`]+')
_HEREDOC_TEXT = re.compile(r"[^\\$`]+")
_NAME = re.compile(r"env:\w+|[A-Za-z_]\w*|[\d@*#?$!-]", re.A)
_BRACED = re.compile(r"([#!]?)(\w+|[@*#?$!-])(:?[-=+?]|@P|)", re.A)
_BACKTICKS = re.compile(r"`((?:[^`\\]++|\\.)*+)`", re.S)
_BACKTICK_ESCAPE = re.compile(r"\\([$`\\])")
_QUOTED_BACKTICK_ESCAPE = re.compile(r'\\([$`\\"])')
_C_STRING = re.compile(r"\$'((?:[^'\\]++|\\.)*+)'", re.S)
_C_ESCAPE = re.compile(
    r"\\(?:x([\da-fA-F]{1,2})|u([\da-fA-F]{1,4})|U([\da-fA-F]{1,8})|([0-7]{1,3})|(.))", re.S
)
_C_LETTERS = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True))


def unescape(text: str) -> str:
    """The meaning of backslashes in `$'...'` and in `printf`."""

    def character(escape: re.Match[str]) -> str:
        spend(1)
        if escape[5]:
            return _C_LETTERS.get(escape[5], escape[0])
        code = int(escape[4], 8) & 0xFF if escape[4] else int(escape[1] or escape[2] or escape[3], 16)
        return chr(min(code, 0x10FFFF))

    return _C_ESCAPE.sub(character, text)


def _readings(operator: str, inside: str) -> str:
    """`*(a|b)` is a choice to bash, and `*` with qualifiers to zsh. Braces stand for every reading."""
    if "|" not in inside and (len(inside) > 200 or _ACTIVE_QUALIFIER.search(inside)):
        raise Unreadable
    if operator == "!":
        return "*"
    hidden = [".*"] if "D" in inside else []  # this qualifier takes in names that start with a dot
    return "{" + ",".join([operator, *inside.split("|"), *hidden]) + "}"


class WordReader(Scanner, ABC):
    @abstractmethod
    def script(self, closer: str) -> Script:
        """The commands up to and including `closer`, which is empty for the end of the text."""

    @abstractmethod
    def substituted(self) -> Script:
        """The commands of a substitution, with its closing parenthesis."""

    def reader_of(self, text: str) -> Self:
        return type(self)(text, self.depth + 1)

    def word(self) -> Word | None:
        if path := self.take(_WINDOWS_PATH):
            return path[0]
        text, start, braces = self.text, self.at, False
        pieces: list[Piece] = []
        while self.at < len(text):
            if bare := self.take(_BARE):
                pieces.append(bare[0])
                braces = braces or "{" in bare[0].replace("{}", "")
            elif pieces and isinstance(pieces[-1], str) and (group := self.take(_PATTERN_GROUP)):
                pieces[-1:] = [pieces[-1][:-1], _readings(text[group.start() - 1], group[0][1:-1])]
                braces = True
            elif text[self.at] in "'\"\\$`":
                self._special(pieces, quoted=False)
            elif text.startswith(("<(", ">("), self.at):
                pieces.append(self._substitution(quoted=False, as_file=True))
            else:
                break
        return word_of(pieces, braces) if self.at > start else None

    def interpolated(self, closer: str) -> Word:
        """The inside of double quotes or, with no closer, the body of a heredoc."""
        pieces: list[Piece] = []
        while self.text[self.at : self.at + 1] != closer:
            if ordinary := self.take(_ORDINARY_TEXT if closer else _HEREDOC_TEXT):
                pieces.append(ordinary[0])
            else:
                self._special(pieces, quoted=True)
        self.at += 1
        return word_of(pieces)

    def arithmetic(self, start: int) -> Parameter:
        """What follows `((`."""
        inside = self._enclosed(")", quoted=True)
        if not self.text.startswith(")", self.at):
            raise Unreadable
        self.at += 1
        return Parameter(self.text[start : self.at], True, "", "((", inside)

    def _special(self, pieces: list[Piece], *, quoted: bool) -> None:
        spend(2)
        text, at = self.text, self.at
        char, following = text[at : at + 1], text[at + 1 : at + 2]
        if char == "\\":
            self.at = min(at + 2, len(text))
            if following != "\n":
                pieces.append(char + following if quoted and following not in '$`"\\' else following or char)
        elif char == "'":
            self.at = text.find("'", at + 1) + 1
            if not self.at:
                raise Unreadable
            pieces.append(text[at + 1 : self.at - 1])
        elif char == '"':
            self.at += 1
            inside = self.interpolated('"')
            pieces.extend([inside] if isinstance(inside, str) else inside.pieces)
        elif char == "$":
            pieces.append(self._dollar(following, quoted))
        else:
            found = self.expect(_BACKTICKS)
            inner = (_QUOTED_BACKTICK_ESCAPE if quoted else _BACKTICK_ESCAPE).sub(r"\1", found[1])
            pieces.append(Substitution(found[0], quoted, self.reader_of(inner).script("")))

    def _dollar(self, following: str, quoted: bool) -> Piece:
        text, start = self.text, self.at
        if text.startswith("\\\n", start + 1) or text.startswith("(\\\n", start + 1) or following == "[":
            raise Unreadable  # the shell joins the lines first; `$[` is arithmetic that few people know
        if text.startswith("((", start + 1):
            self.at += 3
            return self.arithmetic(start)
        if following == "(":
            return self._substitution(quoted=quoted)
        if following == "'" and not quoted:
            return unescape(self.expect(_C_STRING)[1]).partition("\0")[0]
        self.at += 1
        if following == "{":
            self.at += 1
            prefix, name, operator = self.expect(_BRACED).groups()
            # The first runs the value as a prompt. The second may define a function.
            if operator == "@P" or _ZSH_ASSIGNMENT.match(text, self.at):
                raise Unreadable
            operand = self._enclosed("}", quoted=quoted)
            operator = prefix or operator or ("edit" if operand else "")
            return Parameter(text[start : self.at], quoted, name, operator, operand)
        if _ZSH_EXPANSION.match(text, self.at) and not (quoted and following != "="):
            raise Unreadable  # `$~x` takes the value for a glob, whose qualifiers may run code
        if found := self.take(_NAME):
            return Parameter(text[start : self.at], quoted, found[0].removeprefix("env:"))
        return "" if following == '"' and not quoted else "$"

    def _substitution(self, *, quoted: bool, as_file: bool = False) -> Substitution:
        start = self.at
        self.at += 2
        script = self.substituted()
        return Substitution(self.text[start : self.at], quoted, script, as_file)

    def _enclosed(self, closer: str, *, quoted: bool) -> Word:
        pieces: list[Piece] = []
        open_parentheses = 0
        with self.nested():
            while (char := self.text[self.at : self.at + 1]) != closer or open_parentheses:
                if not quoted and self.text.endswith(("<", ">"), 0, self.at) and char == "(":
                    raise Unreadable  # `${x:-<(command)}`
                if ordinary := self.take(_ORDINARY):
                    pieces.append(ordinary[0])
                elif char == "'" and quoted:
                    # Shells disagree on whether it quotes here, which matters only around special characters.
                    pieces.append(self.expect(_PLAIN_QUOTED)[0])
                elif char in ("(", ")", "}"):
                    open_parentheses += (char == "(") - (char == ")") if closer == ")" else 0
                    pieces.append(char)
                    self.at += 1
                else:
                    self._special(pieces, quoted=quoted)
        self.at += 1
        return word_of(pieces)
