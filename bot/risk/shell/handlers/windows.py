"""PowerShell and cmd, as far as their commands read like a POSIX shell's. The rest cannot be read."""

import re
from functools import partial

from bot.risk.shell import effects as does
from bot.risk.shell.command import Command, Handler
from bot.risk.shell.expansion.values import FOREIGN, joined, part_of
from bot.risk.shell.handlers.web import request
from bot.risk.shell.options import flags
from bot.risk.shell.rules import Outcome, Programs, Rules, apply

_SWITCH = re.compile(r"-\w+(?::.*)?|/\w(?::\w+)?")
_NOT_A_PATH = re.compile(
    r"-(?:value|itemtype|type|encoding|erroraction|pattern|totalcount|tail|exclude)", re.I
)
_CHANGING_VERBS = flags(
    "set new add remove clear stop start restart enable disable format initialize register unregister"
    " install uninstall send"
)
_SYSTEM_NOUN = re.compile(
    r"service|computer|process|executionpolicy|mppreference|net\w+|local(?:user|group)\w*|scheduledtask|acl"
    r"|disk|volume|partition|itemproperty|eventlog|windows\w+|bitlocker|az\w+|ad\w+|vm|mailmessage|module"
)


def _paths(command: Command) -> list[str]:
    pairs = zip(["", *command.args], command.args, strict=False)
    words = [
        word for before, word in pairs if not _SWITCH.fullmatch(word) and not _NOT_A_PATH.fullmatch(before)
    ]
    return [
        part_of(word, path.replace("\\", "/") if path[1:2] != ":" else path)
        for word in words
        for path in word.split(",")
        if path
    ]


def _no_blocks(command: Command) -> None:
    """A script block or an expression in an argument runs code."""
    if any(arg.startswith(("{", "@{")) for arg in command.args):
        command.note(does.RUNS_CODE, grantable=False)
        block = joined(list(command.args)).partition("{")[2].rpartition("}")[0].strip()
        if not block.startswith("$"):
            command.script(block)


def _look(command: Command) -> None:
    _no_blocks(command)
    if any(arg.lower().startswith("env:") for arg in command.args):
        command.note(does.REVEALS, "env:")


def _read(command: Command) -> None:
    _look(command)
    for path in _paths(command):
        command.read(path)


def _write(command: Command) -> None:
    _no_blocks(command)
    for path in _paths(command) or ["$INPUT"]:
        if path.upper().startswith(("HKLM", "HKCU")):
            command.note(does.SYSTEM, path)
        command.write(path)


def _delete(command: Command) -> None:
    recursive = any(arg.lower().startswith(("-r", "/s")) for arg in command.args)
    for path in _paths(command) or ["$INPUT"]:
        command.write(path, deletes=True, recursive=recursive or ":" in path)


def _web(command: Command) -> None:
    named = {name.lower(): value for name, value in zip(command.args, command.args[1:], strict=False)}
    urls = [arg for arg in command.args if "://" in arg][:1]
    if "-infile" in named:
        command.note(does.UPLOADS, named["-infile"])
    if "-outfile" in named:
        command.save(named["-outfile"], FOREIGN)
    if any(
        arg[:1] == "-" and arg.lower() not in ("-uri", "-method", "-usebasicparsing") for arg in command.args
    ):
        command.note(does.CONNECTS, grantable=False)
    request(command, named.get("-method", "GET"), urls, command.args, "-body" in named)


def _host(command: Command) -> None:
    """`powershell -Command ...` and `cmd /c ...`. Their quoting differs from ours, so they are never low."""
    lowered = [arg.lower() for arg in command.args]
    if any(len(arg) > 1 and ("-encodedcommand".startswith(arg) or arg == "-ec") for arg in lowered):
        return command.note(does.OBSCURED, command.name)
    starts = (
        at + 1 for at, arg in enumerate(lowered) if arg in ("-c", "-command", "/c", "/k", "-file", "-f")
    )
    start = next(starts, next((at for at, arg in enumerate(lowered) if arg[:1] not in "-/"), len(lowered)))
    text = joined(list(command.args[start:]))
    if text in ("", "-"):
        return command.note(does.OBSCURED if command.stdin else does.RUNS_CODE, grantable=False)
    if re.search(r"[`^{%#]|\\['\"]", text) or (command.name.startswith("cmd") and "'" in text):
        command.note(does.RUNS_CODE, grantable=False)
    return command.script(part_of(text, re.sub(r"(?<![A-Za-z]:)\\", "/", text).replace(":\\", ":\\\\")))


def cmdlet(name: str) -> Handler | None:
    """A cmdlet that is not listed, judged by its verb and noun."""
    verb, _, noun = name.partition("-")
    outcome: Outcome | None = None
    if verb == "get" and re.search("secret|credential", noun):
        outcome = does.REVEALS
    elif verb == "get" and _SYSTEM_NOUN.fullmatch(noun):
        outcome = _look
    elif verb in _CHANGING_VERBS and _SYSTEM_NOUN.fullmatch(noun):
        outcome = does.SYSTEM
    return partial(apply, outcome) if outcome else None


PROGRAMS: Programs = {
    "powershell pwsh cmd": _host,
    "get-childitem gci get-location get-item get-date get-command get-help get-member get-filehash"
    " test-path resolve-path split-path join-path select-object sort-object measure-object group-object"
    " format-table format-list out-string out-null convertto-json convertfrom-json where-object"
    " foreach-object test-connection start-sleep test-netconnection tasklist systeminfo ver": _look,
    "get-content gc select-string findstr import-csv": _read,
    "new-item ni set-content add-content out-file copy-item move-item rename-item export-csv expand-archive"
    " compress-archive copy xcopy move ren md": _write,
    "remove-item ri del erase rd clear-content": _delete,
    "invoke-webrequest iwr invoke-restmethod irm": _web,
    "invoke-expression iex invoke-command mshta regsvr32 rundll32 certutil bitsadmin": does.RUNS_FOREIGN,
    "taskkill": does.KILLS,
    "format diskpart vssadmin cipher wbadmin clear-recyclebin": does.DISKS,
    "bcdedit setx wmic dism sfc wevtutil netsh": does.SYSTEM,
    "icacls takeown cacls": does.ACCOUNTS,
    "robocopy": Rules((does.DELETES, "~/MIR|/mir|/PURGE|/purge"), otherwise=_write),
    "reg sc schtasks": Rules((does.READS, "query|/query|/Query|qc"), otherwise=does.SYSTEM),
    "net": Rules((does.READS, "user|start|share|use|view $"), otherwise=does.SYSTEM),
    "ipconfig": Rules((does.READS, "$, /all $"), otherwise=does.NETWORK),
}
