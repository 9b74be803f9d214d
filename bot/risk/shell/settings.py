"""Dumps of settings. One is a mere read, until a format, a query or a later filter picks out the secrets."""

import re
from collections.abc import Iterable

from bot.risk.budget import spend
from bot.risk.masking.names import Secrecy, secrecy_of
from bot.risk.shell import effects as does
from bot.risk.shell.command import Command
from bot.risk.shell.expansion.values import Stream
from bot.risk.shell.options import Options, flags

_SELECTORS = flags("-f --format -o --output --template --query -p --property --attribute")
_NAME = re.compile(r"\w+")
_HOLDS_THEM = re.compile(r"(?i:\b(?:env|environment(?:variables)?|userdata)\b)|\.Config(?![\w.])")
_SETTINGS = Stream(taints=frozenset({"settings"}))


def names_a_secret(text: str) -> bool:
    spend(len(text))
    return any(secrecy_of(name) is Secrecy.ALWAYS for name in _NAME.findall(text))


def describe(command: Command) -> None:
    command.output = _SETTINGS
    judge_picks(command, Options(command.args, _SELECTORS).values(*_SELECTORS))


def judge_picks(command: Command, selectors: Iterable[str]) -> None:
    for selector in selectors:
        if names_a_secret(selector) or _HOLDS_THEM.search(selector):
            command.note(does.REVEALS, selector)
