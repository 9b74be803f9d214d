"""The shell's own commands."""

import re

from bot.risk.budget import spend
from bot.risk.paths import FRESH_TEMPORARY
from bot.risk.shell import effects as does
from bot.risk.shell.command import Command
from bot.risk.shell.environment import HIDDEN_SUBSTITUTION, set_variable
from bot.risk.shell.expansion.values import (
    OUTPUT,
    Stream,
    Unknown,
    is_secret_variable,
    joined,
    part_of,
    taints_of,
)
from bot.risk.shell.expansion.variables import assign
from bot.risk.shell.operands import named_files
from bot.risk.shell.options import Options, flags
from bot.risk.shell.parsing.words import unescape
from bot.risk.shell.rules import Programs, Rules, apply

# These change the shell that they run in, and `NAME=value` before them starts no other program.
SHELL_STATE = flags("cd pushd popd export declare typeset local readonly read")
_ECHO_FLAG = re.compile(r"-[neE]+")
_CONVERSION = re.compile(r"%[-\d.]{0,8}[a-z]")
_SETS_UP = re.compile(r"\$\((?:\w+env init|fnm env|brew shellenv|mise activate|ssh-agent|opam env)[\w -]*\)")
_READ_VALUED = flags("-d -n -N -p -t -u -i -C -c -O -s")


def _cd(command: Command) -> None:
    folder = next(iter(Options(command.args).operands), "~" if command.name == "cd" else "-")
    if folder == "-" or folder.startswith("+"):
        command.state.go_back()
    else:
        command.state.enter(folder)


def _prints(command: Command, text: str) -> None:
    apply(does.READS, command)
    command.output = Stream(text, taints_of(text))


def _echo(command: Command) -> None:
    args = command.args
    start = next((at for at, arg in enumerate(args) if not _ECHO_FLAG.fullmatch(arg)), len(args))
    text = joined(list(args[start:]))
    _prints(command, part_of(text, unescape(text)) if "\\" in text else text)


def _printf(command: Command) -> None:
    args = list(command.args[1:] if "--" in command.args[:1] else command.args) or [""]
    if args[0].startswith("-v"):
        _no_hidden_code(command)
        name = args[0][2:] or "".join(args[1:2])
        assign(command.state.variables, name, [Unknown(f"${name}", frozenset({"crafted"}))], certain=False)
        return command.note(does.CHANGES_EXECUTED_CODE, name, grantable=False)
    spend(args[0].count("%"))
    values = iter(args[1:])
    text = _CONVERSION.sub(lambda _: next(values, ""), args[0])
    return _prints(command, part_of(joined(args), unescape("\n".join([text, *values]))))


def _no_hidden_code(command: Command) -> None:
    for arg in command.args:
        if not isinstance(arg, Unknown) and HIDDEN_SUBSTITUTION.search(arg):
            command.note(does.OBSCURED, arg)


def _declare(command: Command) -> None:
    options = Options(command.args)
    if not options.operands and "=" not in command.shown and not options.has("-f", "-F"):
        command.note(does.REVEALS, command.name)
    if options.has("-n"):  # an alias for another variable
        command.note(does.UNSETTLED, grantable=False)
    _no_hidden_code(command)
    for operand in options.operands:
        name, equals, value = operand.partition("=")
        if "$" in name or name.endswith("+"):
            command.note(does.CHANGES_EXECUTED_CODE, name, grantable=False)
        elif equals:
            set_variable(command, name, part_of(operand, value))
            assign(command.state.variables, name, [part_of(operand, value)], certain=command.state.certain)
        elif options.has("-p") and is_secret_variable(name):
            command.note(does.REVEALS, name)


def _read(command: Command) -> None:
    _no_hidden_code(command)
    options = Options(command.args, _READ_VALUED - {"-s"} if command.name == "read" else _READ_VALUED)
    items = (command.stdin or OUTPUT).items() or [""]
    for name in options.operands or ["REPLY"]:
        set_variable(command, name, Unknown("$INPUT", frozenset({"computed"})))
        assign(command.state.variables, name, items, certain=True)
    for code in options.values("-C"):
        command.script(code)


def _set(command: Command) -> None:
    if not command.args:
        command.note(does.REVEALS, "set")
    elif command.args[0] == "+o" and "history" in command.args:
        command.note(does.COVERS_TRACKS)
    elif operands := Options(command.args).flags.get("--"):
        for name in ("@", "*", *map(str, range(1, min(len(operands), 9) + 1))):
            assign(command.state.variables, name, operands, certain=False)


def _unset(command: Command) -> None:
    _no_hidden_code(command)
    for name in Options(command.args).operands:
        set_variable(command, name, "")
        assign(command.state.variables, name, [""], certain=command.state.certain)


def _eval(command: Command) -> None:
    text = joined(list(command.args))
    if isinstance(text, Unknown) and _SETS_UP.fullmatch(text):
        return command.note(does.CHANGES_EXECUTED_CODE, text, grantable=False)
    if isinstance(text, Unknown) and "foreign" not in text.taints:
        command.note(does.OBSCURED, text)
    return command.script(text, command.state)


def _trap(command: Command) -> None:
    operands = Options(command.args).operands
    if len(operands) > 1 and operands[0] != "-":
        command.script(operands[0])


def _alias(command: Command) -> None:
    for arg in command.args:
        name, equals, value = arg.partition("=")
        if equals:
            command.note(does.CHANGES_EXECUTED_CODE, name, grantable=False)
            command.script(part_of(arg, value))


def _printenv(command: Command) -> None:
    names = Options(command.args).operands
    if not names or any(isinstance(name, Unknown) or is_secret_variable(name) for name in names):
        command.note(does.REVEALS, " ".join(names) or command.name)


def _pwd(command: Command) -> None:
    command.output = Stream(Unknown("."))


def _mktemp(command: Command) -> None:
    command.note(does.WORKS)
    command.output = Stream(Unknown(FRESH_TEMPORARY)) if not Options(command.args).operands else None


PROGRAMS: Programs = {
    "cd pushd popd chdir set-location sl": _cd,
    "echo print write-output write-host": _echo,
    "printf": _printf,
    "test [ [[ let": _no_hidden_code,
    "export declare typeset local readonly": _declare,
    "read mapfile readarray": _read,
    "set": _set,
    "unset": _unset,
    "eval": _eval,
    "trap": _trap,
    "alias": _alias,
    "printenv": _printenv,
    "pwd": _pwd,
    "mktemp": _mktemp,
    ": true false exit return break continue shift wait dirs help times getopts shopt"
    " caller sleep clear unalias": does.READS,
    "type": Rules(otherwise=does.READS, files=named_files),  # in cmd, it prints a file
    "jobs": Rules((does.OBSCURED, "-x"), otherwise=does.READS),
    "compgen": Rules((does.OBSCURED, "-C|-W|-F"), otherwise=does.READS),
    "hash": Rules((does.INJECTS, "-p"), otherwise=does.READS),
    "enable": Rules((does.INJECTS, "-f"), (does.READS, "$"), otherwise=does.CHANGES_EXECUTED_CODE),
    "history": Rules((does.COVERS_TRACKS, "-c|-d|-w"), (does.WORKS, "-a|-r|-s|-n"), otherwise=does.DESCRIBES),
    "umask ulimit": Rules((does.READS, "$")),
    "fg bg disown": does.WORKS,
    "coproc fc": does.OBSCURED,
}
