"""The parse tree of a shell command."""

from dataclasses import dataclass, field
from typing import Literal

MAX_DEPTH = 32


class Unreadable(Exception):
    """The command is not valid, or too tangled to follow."""


@dataclass(slots=True)
class Parameter:
    """`$name`, or `${name<operator><operand>}`. Arithmetic has no name."""

    source: str
    quoted: bool
    name: str
    operator: str = ""
    operand: "Word" = ""


@dataclass(slots=True)
class Substitution:
    """`$(script)` or backticks; with `as_file`, `<(script)` or `>(script)`."""

    source: str
    quoted: bool
    script: "Script"
    as_file: bool = False


Piece = str | Parameter | Substitution


@dataclass(slots=True)
class Composite:
    pieces: list[Piece]
    braces: bool = False


Word = str | Composite  # a `str` has had its quotes removed and needs no expansion


@dataclass(slots=True)
class Redirect:
    operator: str
    target: Word  # for a heredoc, its body
    descriptor: str = ""


@dataclass(slots=True)
class Simple:
    assignments: list[tuple[str, Word]]
    words: list[Word]
    redirects: list[Redirect]
    blocks: list["Script"] = field(default_factory=list)  # PowerShell's, which it runs on its input


@dataclass(slots=True)
class Compound:
    kind: Literal["subshell", "branch", "loop", "function"]
    body: "Script"
    name: str = ""  # of the function, or of the loop's variable
    words: list[Word] = field(default_factory=list)  # a loop's items; a case's subject and patterns
    redirects: list[Redirect] = field(default_factory=list)


Pipeline = list[Simple | Compound]
Script = list[tuple[str, Pipeline]]  # each pipeline with the operator before it: `;`, `&`, `&&` or `||`
