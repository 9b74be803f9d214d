"""How a program is described, both in nodgate's own tables and in the operator's programs.yaml."""

import re
import unicodedata
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from bot.config.entry import Entry, Reader
from bot.config.errors import quoted, suggestion
from bot.config.syntax import compose

# What an operator may say that a command does. nodgate's own tables have more words, and handlers.
OUTCOMES = (
    *("low", "medium", "high", "builds", "installs", "wrapper"),
    *("deletes", "deploys", "messages", "pays", "publishes", "reveals", "uploads"),
)
_NAME = re.compile(r"\w[\w.+-]{0,63}")
_FLAG = re.compile(r"--?[\w#][\w#*.-]*[=?]?")
_WORD = re.compile(r"\$|!?~?[^\s|!~$-][^\s|]*(?:\|[^\s|]+)*|!?-[^\s|]+(?:\|[^\s|]+)*")


class Program(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Lists are words with spaces between them. docs/programs.md explains each field."""

    also: str = ""  # other programs that behave alike
    rules: tuple[dict[str, str], ...] = ()  # each is one outcome with its patterns
    otherwise: str = "works"
    operands: str = ""  # what is done with them; by default they only must not name a secret
    flags: str = ""  # the harmless ones
    subcommand_flags: dict[str, str] = {}  # more that are harmless after these subcommands
    value_flags: str = ""  # not harmless, but known to take the next word
    input_flags: str = ""  # the value is a file that is read
    output_flags: str = ""  # a file that is written
    command_flags: str = ""  # a command that is run
    folder_flags: str = ""  # the folder to work in
    code_flags: str = ""  # changes which code runs, so a grant names it
    single_dash: bool = False  # `-name` is one flag, and not four
    subcommands: int | None = None  # how many operands a grant names; one if any rule names a subcommand
    helps: bool = False  # `program subcommand --help` only prints
    filters: bool = False  # without a file, it prints only lines of its input
    takes_secrets: bool = False  # it logs in with a secret that it is given, or compares it, and prints none
    powershell: bool = False  # a cmdlet: its parameters have one dash, and match in any case
    handler: dict[str, Any] = {}  # the arguments of a handler that is a class


def parse_programs(text: str, name: str = "programs.yaml") -> Mapping[str, Program]:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if all(line.strip()[:1] in ("", "#") for line in text.split("\n")):
        return {}
    programs: dict[str, Program] = {}
    for key, entry in Entry(compose(text, name), name, Path(name).name, 1).pairs().items():
        fields = entry.read(_READERS) if entry.is_mapping else {"otherwise": _outcome(entry)}
        program = Program(**{"otherwise": "medium"} | fields)
        for one in (key, *program.also.split()):
            if not (_NAME.fullmatch(one) and unicodedata.is_normalized("NFKC", one)):
                raise entry.error(
                    f"{quoted(one)} cannot be a program's name. Give one word, without its folder."
                )
            if one.lower() in programs:
                raise entry.error(f"{quoted(one)} is described twice. Keep one of the two.")
            programs[one.lower()] = program
    return programs


def _texts(entry: Entry) -> list[str]:
    texts = [item.text() for item in entry.items()]
    if not all(unicodedata.is_normalized("NFKC", text) for text in texts):  # it would match no command
        raise entry.error("this has full-width letters or signs. Use the ASCII ones.")
    return texts


def _words(entry: Entry) -> str:
    return " ".join(" ".join(_texts(entry)).replace(",", " ").split())


def _flags(entry: Entry, *, whole: bool = False) -> str:
    """With `whole`, each takes a value anyway, so a closing `=` says nothing."""
    words = _words(entry).split()
    for word in words:
        if not _FLAG.fullmatch(word):
            raise entry.error(
                f"{quoted(word)} is not a flag. Write -v or --verbose, and --region= if a value follows."
            )
    return " ".join(word.rstrip("=?") if whole else word for word in words)


def _choice(entry: Entry, choices: tuple[str, ...]) -> str:
    if (word := entry.text().lower()) not in choices:
        raise entry.error(f"{quoted(word)} will not do for `{entry.key}`. {suggestion(word, choices)}")
    return word


def _outcome(entry: Entry) -> str:
    return _choice(entry, OUTCOMES)


def _rules(entry: Entry) -> tuple[dict[str, str], ...]:
    return tuple(
        {outcome: _patterns(patterns)}
        for item in entry.items()
        for outcome, patterns in item.keys(OUTCOMES).items()
    )


def _patterns(entry: Entry) -> str:
    text = re.sub(r"\s*\|\s*", "|", ", ".join(_texts(entry)))
    for pattern in text.split(","):
        if not pattern.split() or not all(map(_WORD.fullmatch, pattern.split())):
            raise entry.expected("patterns with commas between them, as in `status, user list|show, --force`")
    return text


def _count(entry: Entry) -> int:
    return int(_choice(entry, ("0", "1", "2", "3")))


_READERS: dict[str, Reader] = {
    "also": _words,
    "rules": _rules,
    "otherwise": _outcome,
    "operands": partial(_choice, choices=("read", "write")),
    "flags": _flags,
    **dict.fromkeys(
        ("value_flags", "input_flags", "output_flags", "command_flags"), partial(_flags, whole=True)
    ),
    "single_dash": lambda entry: _choice(entry, ("true", "false")) == "true",
    "subcommands": _count,
}
