"""What goes into an assessment and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal, NamedTuple

from bot.i18n import N_

Category = Literal[
    "read",
    "memory_write",
    "fs_write",
    "shell",
    "external_write",
    "secret_read",
    "secret_write",
    "financial",
    "delegation",
]


class Risk(IntEnum):
    LOW = 0
    MEDIUM = 1
    HIGH = 2

    @property
    def label(self) -> str:
        return self.name.lower()

    @classmethod
    def named(cls, label: str) -> "Risk":
        return cls[label.upper()]


UNPARSED = N_("cannot be parsed")
NOT_A_COMMAND = N_("cannot be read as a shell command")
TOO_LARGE = N_("cannot be read, as it is too large")
TOUCHES_NODGATE = N_("touches nodgate itself")
CHANGES_HOOKS = N_("changes the agent's hook settings")


@dataclass(frozen=True, slots=True)
class Call:
    """A tool call as the agent sent it: JSON values, with `Decimal` for numbers that are not whole."""

    tool: str
    arguments: Mapping[str, Any]
    server: str | None = None
    context: Mapping[str, Any] = field(default_factory=dict)


class Reason(NamedTuple):
    phrase: str  # our own fixed words, marked with N_
    subject: str = ""  # the agent's text that they are about, such as a path; not yet masked

    def __str__(self) -> str:
        return f"{self.phrase}: {self.subject}" if self.subject else self.phrase

    @property
    def firm(self) -> bool:
        """No rule may lower it: that would pass what nobody could read, or let an agent open its own gate."""
        return self.phrase in (UNPARSED, NOT_A_COMMAND, TOO_LARGE, TOUCHES_NODGATE, CHANGES_HOOKS)


class Scope(NamedTuple):
    """What a grant names. A folder is absolute and normalised, and covers all that is under it.

    A `command` is one action of a program, such as `npm test`, and `sql` is a verb and its table. `reads`
    names a server, for all its read-only tools, and `project` names a folder, for the routine work in it.
    """

    kind: Literal["tool", "folder", "program", "command", "recipient", "sql", "reads", "project"]
    name: str


@dataclass(frozen=True, slots=True)
class Part:
    """One thing that a call does: a command of a chain, a write to a file, or the tool as a whole."""

    risk: Risk
    categories: frozenset[Category]
    reasons: tuple[Reason, ...]
    changes: bool = True  # False only when it provably changes nothing
    command: str | None = None  # a simple command's words, for rules to match
    writes: Literal["inside", "outside"] | None = None  # where its files are, relative to the project
    scope: Scope | None = None  # the grant that would cover it; None when no grant can
    wraps: bool = False  # the command starts another, as `sudo` does, so any word may be a program
    # Everyday work in the project: an edit, a build, a test, a linter, a task runner or local git. Never
    # a push, an install, an unknown program, inline code, a write outside the project, or high risk.
    routine: bool = False
    unread: bool = False  # it stands for what was not read, which may hold any command
    # Other grants that cover it, but that its card does not offer: `npm install` and `npm` for `npm test`.
    wider: tuple[Scope, ...] = ()


@dataclass(frozen=True, slots=True)
class Assessment:
    risk: Risk
    categories: frozenset[Category]
    reasons: tuple[Reason, ...]  # the few that explain the risk, worst first
    parts: tuple[Part, ...]
    project: str | None

    @property
    def low_read(self) -> bool:
        return self.risk is Risk.LOW and not any(part.changes for part in self.parts)
