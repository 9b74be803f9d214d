"""Decides which program a command's first word names, and hands the command to its handler."""

import posixpath
import re
from collections.abc import Sequence

from bot.risk.filenames import has_glob
from bot.risk.model import Part, Risk, Scope
from bot.risk.paths import is_inside, normalise
from bot.risk.shell import effects as does
from bot.risk.shell.command import Command, quoted
from bot.risk.shell.expansion.values import Unknown
from bot.risk.shell.handlers.builtins import SHELL_STATE
from bot.risk.shell.handlers.interpreters import run_file
from bot.risk.shell.handlers.windows import cmdlet
from bot.risk.shell.rules import handler_of
from bot.risk.shell.secrets import judge_picks
from bot.risk.shell.unknown import unknown_program

_SYSTEM_BIN = re.compile(r"(?:/usr(?:/local)?|/opt/homebrew)?/s?bin")


def judge_program(argv: Sequence[str], command: Command) -> None:
    word = argv[0]
    folder, name = posixpath.split(word) if "/" in word else ("", word)
    name = name.removeprefix("=") or name  # zsh's `=rm` is the path of `rm`
    command.name, command.args, command.grant, command.action = name, argv[1:], name, None
    if isinstance(word, Unknown) and (not folder or word.taints or "$" in name):
        command.note(does.RUNS_FOREIGN if "foreign" in word.taints else does.OBSCURED, word)
    elif (has_glob(word) and word not in ("[", "[[")) or (" " in word and not folder):
        command.note(does.OBSCURED, word)
    elif folder and not _SYSTEM_BIN.fullmatch(folder):  # anything may go by that name there
        path = command.located(word)
        command.grant = None if isinstance(path, Unknown) else quoted(path if "/" in path else f"./{path}")
        run_file(command, word)
        command.state = command.state.through("", wrapped=True, routine=_in_project(command, word))
        if folder.endswith(("/init.d", "/rc.d")) and argv[-1] != "status":
            command.note(does.SERVICES, word)
    state, before = command.state, len(command.findings)
    own = command.program_scope() if state.wrapped else None
    if command.stdin and "settings" in command.stdin.taints:
        judge_picks(command, argv[1:])
    known = handler_of(name) or cmdlet(name)
    if known and len(argv) == 2 and argv[1] in ("--version", "--help"):
        command.note(does.READS)
    else:
        (known or unknown_program)(command)
    # `./cat x` is no mere read, and `PATH=. touch x` is more than a grant on the folder covers.
    raised = state.wrapped and (folder or name not in SHELL_STATE)
    if raised and not any(_needs(part, own) for part in command.findings[before:]):
        usual = does.WORKS_HERE if name == "test" else does.WORKS  # `pixi run test` runs a task
        usual = does.CHANGES_EXECUTED_CODE if "=" in (state.via or "") else usual
        command.note(does.RUNS_ELSEWHERE if state.remote else usual)


def _in_project(command: Command, path: str) -> bool:
    """As `./gradlew` and `.venv/bin/pytest` are."""
    return all(is_inside(normalise(path, workdir), workdir) for workdir in command.state.folders)


def _needs(part: Part, own: Scope | None) -> bool:
    """Whether the part already cannot pass without a grant that names this program."""
    if part.risk is Risk.LOW or part.scope is None:
        return part.risk is not Risk.LOW
    return own is not None and f"{part.scope.name} ".startswith(f"{own.name} ")
