"""Commands, SQL, paths and addresses in the arguments of any tool. They can only raise its risk."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from bot.i18n import N_
from bot.risk.budget import spend
from bot.risk.http import assess_fetch
from bot.risk.masking.shapes import holds_token
from bot.risk.model import Part, Reason, Risk
from bot.risk.paths import WorkingDir, normalise, reading, writing
from bot.risk.shell import assess_command
from bot.risk.sql import assess_sql
from bot.risk.sql.rules import UNREADABLE
from bot.risk.tools.catalogue import WORKDIR
from bot.risk.tools.keys import role_of
from bot.risk.tools.naming import Naming, naming_of
from bot.risk.values import flatten, texts

_DATABASE = re.compile(
    r"sql|postgres|\b(?:db|database|pg|supabase|neon|bigquery|snowflake|clickhouse|duckdb)\b"
)
_SQL = re.compile(
    r"(?:\A|;|\*/|\n)[ \t(]*+(?:delete\s++from|drop\s++(?:table|database|schema|index|view|user|role)"
    r"|truncate\s++\S++\s*+(?:;|\Z)"
    r"|truncate\s++table|update\s++\S++\s++set|insert\s++into|alter\s++(?:table|user|role|system)"
    r"|with\s++\w++\s++as\s*+\("
    r"|grant\s++(?:all|select|insert|update|delete)|select\s[^;\n(]{0,500}?(?:\bfrom\s|\w\())",
    re.IGNORECASE,
)
_GRAPHQL_FIELD = re.compile(r"\b(\w++)\s*+\(")
_CLIENT = re.compile(r"\b(?:redis|kubectl|helm|terraform|docker|git|aws|gcloud)\b")
_RUNS_CODE = re.compile(r"\b(?:run|exec|execute|eval|evaluate|python|repl|interpreter)\b")
_CHANGES_FILES = re.compile(
    r"\b(?:write|edit|create|update|save|append|put|patch|replace|move|rename|mkdir|touch)\b"
)
_ON_FILES = re.compile(r"\b(?:files?|filesystem|fs|directory|dir|folder)\b")
_INTERPRETERS = {"javascript": "node", "js": "node", "typescript": "node", "node": "node", "ruby": "ruby"}
_MAX_FOLDER_LENGTH = 1024
_BODIES = ("body", "data", "json", "form", "payload", "files")


def bounded(workdir: WorkingDir) -> WorkingDir:
    """Every relative path repeats the folder, so an endless one would make the work quadratic."""
    if len(workdir.cwd or "") > _MAX_FOLDER_LENGTH:
        raise ValueError("the working folder is too long")
    return workdir


def moved(arguments: Mapping[str, Any], workdir: WorkingDir) -> WorkingDir:
    """Where a call runs, after its `workdir` or the like. The project stays what it was."""
    for name in WORKDIR:
        if (folder := arguments.get(name)) and isinstance(folder, str):
            return bounded(WorkingDir(normalise(folder, workdir), workdir.project))
    return workdir


def command_line(command: str | list[str], arguments: Mapping[str, Any]) -> str | list[str]:
    """A command together with the `args` and `env` that some tools pass beside it."""
    if extra := texts(arguments.get("args")):
        rest = arguments["args"] if isinstance(arguments["args"], str) else shlex.join(extra)
        command = f"{command if isinstance(command, str) else shlex.join(command)} {rest}"
    if (env := arguments.get("env")) and isinstance(env, Mapping):
        settings = [f"{name}={value}" for name, value in env.items()]
        return ["env", *settings, *(["sh", "-c", command] if isinstance(command, str) else command)]
    return command


def running_code(code: str, language: Any, workdir: WorkingDir) -> list[Part]:
    language = language[:20].lower() if isinstance(language, str) else ""
    if language in ("bash", "sh", "shell", "zsh"):
        return assess_command(code, workdir)
    program = _INTERPRETERS.get(language)
    return assess_command([program, "-e", code] if program else ["python3", "-c", code], workdir)


def fetching(url: str, arguments: Mapping[str, Any], method: str = "GET") -> Part:
    sends_data = any(arguments.get(name) for name in _BODIES)
    given = arguments.get("method") or method
    return assess_fetch(given[:20] if isinstance(given, str) else "?", url, sends_data=sends_data)


def leaking(value: Any) -> Iterator[Part]:
    if any(map(holds_token, flatten(value)[1])):
        yield Part(Risk.HIGH, frozenset({"secret_read", "external_write"}), (Reason(N_("sends a secret")),))


def found_in(arguments: Mapping[str, Any], naming: Naming, workdir: WorkingDir) -> Iterator[Part]:
    """Looks at every level of the arguments. Nothing that it yields is low."""
    values: list[Any] = [arguments]
    for value in values:
        if isinstance(value, list):
            spend(len(value) // 4)
            values.extend(value)
        elif isinstance(value, Mapping):
            spend(1 + len(value) // 2)
            values.extend(value.values())
            here = moved(value, workdir)
            # `args` and `env` go with one command, so that the work stays in proportion to the input.
            beside = value
            for key in filter(role_of, value):
                yield from (p for p in _judge(key, value, beside, naming, here) if p.risk is not Risk.LOW)
                beside = {} if role_of(key) == "command" else beside


def _judge(
    key: str, arguments: Mapping[str, Any], beside: Mapping[str, Any], naming: Naming, workdir: WorkingDir
) -> Iterator[Part]:
    role, value = role_of(key), arguments[key]
    items = texts(value)
    if role == "command" and items:
        is_argv = isinstance(value, list) and not key.endswith("s")
        yield from assess_command(command_line(value if is_argv else "\n".join(items), beside), workdir)
        if client := _CLIENT.search(naming.words):  # a `redis` server takes `FLUSHALL`
            program = "redis-cli" if client[0] == "redis" else client[0]
            parts = assess_command(f"{program} {' '.join(items).removeprefix(program)}", workdir)
            yield from (part for part in parts if part.risk is Risk.HIGH)
    elif role == "force" and value and re.search(r"\b(?:push|checkout|clean)\b", naming.words):
        yield Part(Risk.HIGH, frozenset({"external_write"}), (Reason(N_("rewrites or deletes git history")),))
    elif role == "message":
        yield from leaking(items)
    for item in items:
        spend(5)
        if role == "code" and _RUNS_CODE.search(naming.words):
            yield from running_code(item, arguments.get("language"), workdir)
        elif role == "query" and item.lstrip().startswith("mutation"):
            for field in _GRAPHQL_FIELD.findall(item):
                yield from _acting(field)
        elif role in ("sql", "query"):
            yield from _querying(item, surely_sql=role == "sql", naming=naming)
        elif role == "url":
            yield from _addressing(item, arguments, naming)
        elif role in ("path", "target"):
            yield from _touching(item, naming, workdir, is_target=role == "target")
        elif role == "action":
            yield from _acting(item)


def _acting(name: str) -> Iterator[Part]:
    spend(40)
    if (action := naming_of("", name)).risk is Risk.HIGH:
        yield Part(action.risk, action.categories, (Reason(action.phrase, name),))


def _querying(query: str, *, surely_sql: bool, naming: Naming) -> Iterator[Part]:
    """A `query` may as well be a search, so there it is no fault that it does not parse as SQL."""
    if surely_sql or _SQL.search(query) or (_DATABASE.search(naming.words) and "search" not in naming.words):
        part = assess_sql(query, may_be_low=False)
        if surely_sql or any(reason.phrase != UNREADABLE.phrase for reason in part.reasons):
            yield part


def _addressing(url: str, arguments: Mapping[str, Any], naming: Naming) -> Iterator[Part]:
    if url.lstrip()[:5].lower().startswith(("http", "file:", "/")) or "://" not in url:
        method = "POST" if re.search(r"\b(?:post|put|patch)$", naming.words) else "GET"
        part = fetching(url, arguments, method)
        if part.risk is Risk.HIGH:
            yield part


def _touching(path: str, naming: Naming, workdir: WorkingDir, *, is_target: bool) -> Iterator[Part]:
    yield reading(path, workdir)
    if not naming.reads or is_target:
        changes = is_target or _CHANGES_FILES.search(naming.words)
        part = writing(path, workdir)
        if changes and part.risk is Risk.HIGH:
            yield part
        elif changes and _ON_FILES.search(naming.words) and path[0] in "/~.":
            yield replace(part, categories=part.categories | {"external_write"})
