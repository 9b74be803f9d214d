"""What was typed, as a command's name and the rest; and how to type one."""

import re
from collections.abc import Collection

from adapters import PLATFORMS
from bot.durations import seconds_in

NUMBER = re.compile(r"[#＃]?(\d{1,15})[.,:!。，：！]?")
CHINESE_UNITS = {"分钟": "m", "小时": "h", "天": "d", "周": "w"}


def read(text: str, names: Collection[str]) -> tuple[str, str]:
    """Any command may also follow `approve`, since that is the only one that some platforms pass on."""
    name, rest = first_word(text.strip().removeprefix("/"))
    inner, inner_rest = first_word(rest)
    if name.lower() == "approve" and inner.lower() in names:
        name, rest = inner, inner_rest
    return name.lower(), rest


def first_word(text: str) -> tuple[str, str]:
    first, rest, *_ = *text.split(maxsplit=1), "", ""
    return first, rest


def number_in(word: str) -> int | None:
    found = NUMBER.fullmatch(word)
    return int(found[1]) if found else None


def typed(platform: str, words: str) -> str:
    return (PLATFORMS[platform].command_prefix + words).replace("/approve approve", "/approve")


def length_of(time: str) -> float | None:
    for unit, letter in CHINESE_UNITS.items():
        time = time.replace(unit, letter)
    return seconds_in(time)
