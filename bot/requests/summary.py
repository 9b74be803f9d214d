"""A call in one line, for lists and notifications. Cards show the whole of it."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from string import Formatter
from typing import Any

from bot import exact_json
from bot.config.model import Flow
from bot.policy.conditions import look_up
from bot.risk.model import Call
from bot.risk.tools import cosmetic_arguments, kind_of, path_arguments, subject_argument
from bot.risk.tools.patches import patched_files

MAX_LENGTH = 160
MAX_PATH_LENGTH = 70
MAX_ARGUMENTS = 12


def summarise(call: Call, flow: Flow | None = None) -> str:
    arguments, kind, subject = call.arguments, kind_of(call), subject_argument(call)
    if flow:
        return filled(flow.title, arguments)
    if question := question_of(call):
        return shorten(question)
    if subject is None or kind in ("search", "other"):
        return _named_arguments(call)
    if kind == "command":
        return shorten(as_command(arguments[subject]))
    text = as_text(arguments[subject])
    if kind == "patch" and (files := list(patched_files(text))):
        return _files(call, files)
    if kind in ("read", "write", "edit", "delete"):
        return _files(call, [text])
    return shorten(text.lstrip("# \n").partition("\n")[0] if kind == "plan" else text)


def filled(title: str, arguments: Mapping[str, Any], missing: str = "") -> str:
    """A flow's or a rule's title. Long values are cut, so that they cannot push the others out."""
    pieces = [
        (words, _listed(look_up(arguments, name)) or missing if name else "")
        for words, name, _, _ in Formatter().parse(title)
    ]
    for longest in range(MAX_LENGTH, 0, -10):
        text = "".join(words + shorten(value, longest) for words, value in pieces)
        if len(text) <= MAX_LENGTH:
            break
    return shorten(text)


def _listed(found: Iterable[Any]) -> str:
    values = (it for value in found for it in (value if isinstance(value, list) else [value]))
    return ", ".join(as_text(it) for it in islice(values, MAX_LENGTH) if it is not None)


def question_of(call: Call) -> str | None:
    """What `nodgate ask` wants a yes or no to."""
    question = call.arguments.get("question")
    is_question = (call.server, call.tool, len(call.arguments)) == (None, "ask", 1)
    return question if is_question and isinstance(question, str) and question.strip() else None


def tool_name(server: str | None, tool: str) -> str:
    return f"{server} › {tool}" if server else tool


def place_of(context: Mapping[str, Any]) -> str | None:
    """Where the agent says that it works, as in "shop (fix-login)"."""
    name = _text(context, "repository") or base_name(_text(context, "project"))
    branch = shorten(_text(context, "branch"), 40)
    return f"{shorten(name, 40)} ({branch})" if name and branch else shorten(name, 40) or None


def task_of(context: Mapping[str, Any]) -> str | None:
    return shorten(" ".join(_text(context, "task")[:1000].split()), 80) or None


def relative(path: str, folder: str | None) -> str:
    """The path from this folder, if it plainly lies within it."""
    root = (folder or "").rstrip("/\\")
    rest = path[len(root) + 1 :]
    inside = root and path.startswith((f"{root}/", f"{root}\\")) and re.match(r"[^/\\~$%]", rest)
    return rest if inside and ".." not in rest and ":" not in rest else path


def base_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else exact_json.encode(value).decode()


def as_command(value: Any) -> str:
    is_argv = isinstance(value, list) and all(isinstance(word, str) for word in value)
    return shlex.join(value) if is_argv else as_text(value)


def shorten(text: str, longest: int = MAX_LENGTH) -> str:
    short = text[: longest + 1].replace("\n", " ⏎ ")
    return short if len(short) <= longest else short[: longest - 1] + "…"


def shorten_path(path: str, longest: int = MAX_PATH_LENGTH) -> str:
    """Keeps the end, where the file's name is."""
    return shorten(path if len(path) <= longest else "…" + path[1 - longest :])


def _text(context: Mapping[str, Any], key: str) -> str:
    return value.strip() if isinstance(value := context.get(key), str) else ""


def _files(call: Call, paths: Sequence[str]) -> str:
    """All of them if there is room, if need be by their names alone."""
    whole = ", ".join(shorten_path(relative(it, _text(call.context, "project"))) for it in paths[:MAX_LENGTH])
    if len(whole) <= MAX_LENGTH:
        return whole
    names = [shorten_path(base_name(it), 40) for it in paths[:MAX_LENGTH]]
    while len(", ".join(names)) > MAX_LENGTH - 10:
        names.pop()
    return ", ".join(names) + (f" +{len(paths) - len(names)}" if len(names) < len(paths) else "")


def _named_arguments(call: Call) -> str:
    """Long texts come last, since it is a path, an amount or an id that tells calls apart."""
    paths, cosmetic = path_arguments(call), cosmetic_arguments(call)
    texts = {
        name: shorten_path(as_text(value)) if name in paths else shorten(as_text(value))
        for name, value in islice(call.arguments.items(), MAX_ARGUMENTS)
    }
    order = sorted(texts, key=lambda name: (name in cosmetic, name not in paths and len(texts[name]) > 40))
    return shorten(", ".join(f"{name}: {texts[name]}" for name in order))
