"""Judges what a command's redirects read and write."""

import re

from bot.risk import filenames
from bot.risk.shell import effects as does
from bot.risk.shell.command import Command, Walker, quoted
from bot.risk.shell.expansion.state import State
from bot.risk.shell.expansion.values import Stream, taints_of
from bot.risk.shell.expansion.variables import Expander
from bot.risk.shell.parsing.syntax import Redirect

_DESCRIPTOR = re.compile(r"\d*-?")


def touches_no_file(redirect: Redirect) -> bool:
    """As with `2>&1` and `>/dev/null`."""
    if redirect.operator == ">&":
        return redirect.target in ("1", "2")
    return redirect.operator[0] != "<" and redirect.target == "/dev/null"


def judge_inputs(
    walker: Walker, redirects: list[Redirect], expander: Expander, state: State
) -> Stream | None:
    """Returns the command's standard input, if a redirect gives it one."""
    stdin = None
    for redirect in redirects:
        if redirect.operator[0] != "<":
            continue
        target = expander.text(redirect.target)
        command = Command(walker, state, [], None)
        if redirect.operator.startswith("<<"):
            source = Stream(target, taints_of(target))
            if "secret" in source.taints:
                command.note(does.REVEALS)
        else:
            for path in expander.fields(redirect.target):
                command.read(path)
            source = command.content(target) or Stream(file=target)
        if command.findings:
            walker.keep(command, f"{redirect.operator} {quoted(target)}")
        if redirect.descriptor in ("", "0") and target != "/dev/null":
            stdin = source
    return stdin


def judge_outputs(
    walker: Walker, redirects: list[Redirect], expander: Expander, state: State, output: Stream
) -> None:
    for redirect in redirects:
        for path in expander.fields(redirect.target) if ">" in redirect.operator else ():
            if redirect.operator == ">&" and _DESCRIPTOR.fullmatch(path):
                continue
            operator = ">>" if ">>" in redirect.operator else ">"
            command = Command(walker, state, [], None, grant=">")
            command.save("./-" if path == "-" else path, output, edits=True)
            if operator == ">" and filenames.is_database(path):
                command.write(path, deletes=True)
            if command.findings:
                walker.keep(command, f"{operator} {quoted(path)}")
