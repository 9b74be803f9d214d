"""Decides which program a command's first word names, and hands the command to its judge."""

import posixpath
import re
from collections.abc import Sequence

from bot.risk.filenames import has_glob
from bot.risk.model import Part, Risk, Scope
from bot.risk.shell import effects as does
from bot.risk.shell.command import Command, quoted
from bot.risk.shell.expansion.values import Unknown
from bot.risk.shell.handlers import SHELL_STATE, handler_of
from bot.risk.shell.handlers.interpreters import run_file
from bot.risk.shell.operands import unknown_program
from bot.risk.shell.settings import judge_picks

_SYSTEM_BIN = re.compile(r"(?:/usr(?:/local)?|/opt/homebrew)?/s?bin")


def judge_program(argv: Sequence[str], command: Command) -> None:
    word = argv[0]
    folder, name = posixpath.split(word)
    command.name, command.args, command.grant = name, argv[1:], name
    if isinstance(word, Unknown) and (not folder or word.taints or "$" in name):
        command.note(does.RUNS_FOREIGN if "foreign" in word.taints else does.OBSCURED, word)
    elif (has_glob(word) and word not in ("[", "[[")) or (" " in word and not folder):
        command.note(does.OBSCURED, word)
    elif folder and not _SYSTEM_BIN.fullmatch(folder):  # anything may go by that name there
        path = command.located(word)
        command.grant = None if isinstance(path, Unknown) else quoted(path if "/" in path else f"./{path}")
        run_file(command, word)
        command.state = command.state.through("", wrapped=True)
        if folder.endswith(("/init.d", "/rc.d")) and argv[-1] != "status":
            command.note(does.SERVICES, word)
    state, before = command.state, len(command.findings)
    own = command.scope() if state.wrapped else None
    if command.stdin and "settings" in command.stdin.taints:
        judge_picks(command, argv[1:])
    known = handler_of(name)
    if known and len(argv) == 2 and argv[1] in ("--version", "--help"):
        command.note(does.READS)
    else:
        (known or unknown_program)(command)
    # `./cat x` is no mere read, and `PATH=. touch x` is more than a grant on the folder covers.
    raised = state.wrapped and (folder or name not in SHELL_STATE)
    if raised and not any(_needs(part, own) for part in command.findings[before:]):
        steered = "=" in (state.via or "")
        command.note(
            does.RUNS_ELSEWHERE if state.remote else does.CHANGES_EXECUTED_CODE if steered else does.WORKS
        )


def _needs(part: Part, own: Scope | None) -> bool:
    """Whether the part already cannot pass without a grant that names this program."""
    if part.risk is Risk.LOW or part.scope is None:
        return part.risk is not Risk.LOW
    return own is not None and f"{part.scope.name} ".startswith(f"{own.name} ")
