"""A call in one line, for lists and notifications. Cards show the whole of it."""

import shlex
from collections import defaultdict
from itertools import islice
from typing import Any

from bot import exact_json
from bot.config.model import Flow
from bot.risk.model import Call
from bot.risk.tools import command_argument, path_arguments

MAX_LENGTH = 160


def summarise(call: Call, flow: Flow | None = None) -> str:
    arguments = call.arguments
    if flow:
        return shorten(flow.title.format_map(defaultdict(str, {k: as_text(v) for k, v in arguments.items()})))
    if name := command_argument(call):
        return shorten(as_command(arguments[name]))
    if paths := [as_text(arguments[name]) for name in sorted(path_arguments(call)) if name in arguments]:
        return shorten(" ".join(paths))
    if len(arguments) == 1:
        return shorten(as_text(*arguments.values()))
    return shorten(", ".join(f"{k}: {as_text(v)[:MAX_LENGTH]}" for k, v in islice(arguments.items(), 8)))


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else exact_json.encode(value).decode()


def as_command(value: Any) -> str:
    is_argv = isinstance(value, list) and all(isinstance(word, str) for word in value)
    return shlex.join(value) if is_argv else as_text(value)


def shorten(text: str, longest: int = MAX_LENGTH) -> str:
    short = text[: longest + 1].replace("\n", " ⏎ ")
    return short if len(short) <= longest else short[: longest - 1] + "…"
