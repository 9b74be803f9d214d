"""Adds our hook to a runtime's settings file, and takes it out again, leaving the rest as it is."""

import io
import json
import os
import re
import shlex
import shutil
from collections.abc import Callable
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.util import load_yaml_guess_indent

from bot.agent.credentials import SettingsError
from bot.agent.hooks.formats import RUNTIMES, Runtime
from bot.agent.verbatim_json import Json, dig, loads

OUR_COMMAND = re.compile(
    rf"""(^|[/\\\s'"])nodgate(\.exe)?['"]?\s(.*\s)?hook\s+({"|".join(RUNTIMES)})(\s|$)"""
)


def settings_file(name: str, project: bool) -> Path:
    runtime = RUNTIMES[name]
    if project:
        if not runtime.project_settings:
            raise SettingsError(f"{name} has no settings per project. Leave out --project.")
        return Path.cwd() / runtime.project_settings
    folder = os.environ.get(runtime.folder_variable)
    return Path(folder, Path(runtime.settings).name) if folder else Path.home() / runtime.settings


def install(name: str, path: Path, program: Path, timeout: int, env_file: Path | None) -> bool:
    """Whether the file had to change. `timeout` is how long the runtime lets the hook run, in seconds."""
    runtime = RUNTIMES[name]
    words = [str(program), "hook", name, "--timeout", str(timeout)]
    command = shlex.join([*words, "--env-file", str(env_file.absolute())] if env_file else words)

    def add(settings: Json) -> None:
        for key, value in runtime.file_defaults.items():
            settings.setdefault(key, value)
        hooks = settings["hooks"] = settings.get("hooks") or {}
        for event in runtime.events:
            handler = {**runtime.handler, "command": command, "timeout": timeout * runtime.ticks_per_second}
            ours = {"hooks": [handler]} if runtime.grouped else handler
            entries = hooks[event] = hooks.get(event) or []
            if [entry for entry in entries if any(map(_is_ours, _handlers(entry)))] != [ours]:
                _remove_ours(entries)
                entries.append(ours)

    return _edit(path, runtime, add)


def uninstall(name: str, path: Path) -> bool:
    """Whether the hook was there."""

    def remove(settings: Json) -> None:
        hooks = settings.get("hooks") or {}
        for event in RUNTIMES[name].events:
            if _remove_ours(hooks.get(event) or []) and not hooks[event]:
                del hooks[event]
                if not hooks:
                    del settings["hooks"]

    return _edit(path, RUNTIMES[name], remove)


def _is_ours(handler: object) -> bool:
    return bool(OUR_COMMAND.search(str(dig(handler, "command"))))


def _handlers(entry: object) -> list[Any]:
    group = dig(entry, "hooks")
    return group if isinstance(group, list) else [entry]


def _remove_ours(entries: list[Any]) -> bool:
    """In place, which keeps the comments of a YAML list. A group goes only if we leave it empty."""
    removed = False
    for index, entry in reversed(list(enumerate(entries))):
        handlers = _handlers(entry)
        for ours in list(filter(_is_ours, handlers)):
            handlers.remove(ours)
            removed = True
            if not handlers:
                del entries[index]
    return removed


def _edit(path: Path, runtime: Runtime, change: Callable[[Json], None]) -> bool:
    try:
        target = path.resolve()  # a link into someone's dotfiles stays a link
        text = target.read_text(encoding="utf-8-sig") if target.exists() else ""
        settings, render = _parse_yaml(text) if runtime.settings.endswith(".yaml") else _parse_json(text)
        _check_shape(settings, runtime)
        before = render()
        change(settings)
        if (after := render()) == before:
            return False
        _replace(target, after)
    except OSError as error:
        raise SettingsError(f"Cannot change {path}: {error.strerror}.") from None
    except (ValueError, YAMLError) as error:
        raise SettingsError(f"{path} was left as it is: {_problem(error)}. Mend it and try again.") from None
    return True


def _problem(error: Exception) -> str:
    """Without quoting the file, which may hold keys."""
    if isinstance(error, json.JSONDecodeError):
        return f"line {error.lineno} is not plain JSON (a comment or a spare comma?)"
    if isinstance(error, YAMLError):
        mark = getattr(error, "problem_mark", None)
        return f"line {mark.line + 1} is not valid YAML" if mark else "it is not valid YAML"
    return "it is not UTF-8" if isinstance(error, UnicodeError) else str(error)


def _check_shape(settings: object, runtime: Runtime) -> None:
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks") or {}, dict):
        raise ValueError("the settings, and `hooks` in them, must be objects")
    for event in runtime.events:
        if not isinstance(dig(settings, "hooks", event) or [], list):
            raise ValueError(f"`hooks.{event}` must be a list")


def _parse_json(text: str) -> tuple[Any, Callable[[], str]]:
    settings = loads(text) if text.strip() else {}
    indent = re.search(r"^[ \t]+(?=\S)", text, re.MULTILINE)
    return (
        settings,
        lambda: json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n",
    )


def _parse_yaml(text: str) -> tuple[Any, Callable[[], str]]:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 2**16
    loaded, _, dash = load_yaml_guess_indent(text, yaml=yaml)
    nested_key = re.search(r"^[^\s#-].*:\n( +)\w", text, re.MULTILINE)
    yaml.indent(mapping=len(nested_key[1]) if nested_key else 2, sequence=(dash or 0) + 2, offset=dash or 0)
    settings = {} if loaded is None else loaded

    def render() -> str:
        out = io.StringIO()
        yaml.dump(settings, out)
        return _with_comments_of(text, out.getvalue() if settings else "")

    return settings, render


def _with_comments_of(original: str, edited: str) -> str:
    """The parser ties a comment to the line above it, and drops the comment when that line goes."""
    old, new = original.splitlines(), edited.splitlines()
    kept, lines = {line.strip() for line in new}, []
    for _, old_start, old_end, start, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        comments = [line for line in old[old_start:old_end] if line.lstrip().startswith("#")]
        lines += [line for line in comments if line.strip() not in kept] + new[start:end]
    return "".join(f"{line}\n" for line in lines)


def _replace(path: Path, text: str) -> None:
    """All at once: a runtime that read half a file would run without its hooks."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.touch(mode=0o600)
        draft.write_text(text, encoding="utf-8")
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
