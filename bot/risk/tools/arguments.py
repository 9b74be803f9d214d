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
from bot.risk.paths import WorkingDir, bounded, normalise, reading, writing
from bot.risk.shell import assess_command
from bot.risk.sql import assess_sql
from bot.risk.sql.rules import UNREADABLE
from bot.risk.tools.catalogue import WORKDIR
from bot.risk.tools.keys import Role, role_of
from bot.risk.tools.naming import Naming, naming_of
from bot.risk.values import flatten, texts

_DATABASE = re.compile(
    r"sql|postgres|\b(?:db|database|pg|supabase|neon|"
    r"bigquery|snowflake|clickhouse|duckdb|oracle|mariadb|redshift|athena|trino|turso|planetscale)\b"
)
_SQL = re.compile(
    r"(?:\A|;|\*/|\n)[ \t(]*+(?:delete\s++from|drop\s++(?:table|database|schema|index|view|user|role)"
    r"|truncate\s++\S++\s*+(?:;|\Z)"
    r"|truncate\s++table|update\s++\S++\s++set|insert\s++into|alter\s++(?:table|user|role|system)"
    r"|with\s++\w++\s++as\s*+\("
    r"|grant\s++(?:all|select|insert|update|delete)|select\s[^;\n(]{0,500}?(?:\bfrom\s|\w\())",
    re.IGNORECASE,
)
_STARTS_AS_SQL = re.compile(
    r"\s*+(?:--|/\*|\\|(?:select|with|insert|update|delete|drop|truncate|alter|create|grant|revoke|merge|replace"
    r"|begin|copy|call|do|explain|show|vacuum)\b(?! +-))",
    re.IGNORECASE,
)
_ONE_NAME = re.compile(r"[a-z]++(?:[_.:][a-z]++)++")
_MUTATION = re.compile(r"(?:\A|[\n}])[ \t]*+mutation\b")
_WRITES = re.compile(r"\b(?:CREATE|MERGE|SET|DELETE|INSERT|UPDATE|REMOVE|DROP|CALL)\b|\$(?:out|merge)\b")
_GRAPHQL_FIELD = re.compile(r"\b(\w++)\s*+\(")
# A server that wraps one of these programs takes its arguments alone: `FLUSHALL`, or `group delete`.
_NAMESAKES = """kubectl helm terraform pulumi docker podman git gh aws gcloud gsutil az azd oci doctl heroku
    flyctl vercel netlify wrangler firebase stripe npm argocd adb"""
_CLIENTS = {name: name for name in _NAMESAKES.split()} | {
    "redis": "redis-cli",
    "valkey": "redis-cli",
    "azure": "az",
    "gcp": "gcloud",
    "github": "gh",
    "kubernetes": "kubectl",
    "k s": "kubectl",  # k8s, whose digit is dropped from a name
    "fly": "flyctl",
    "tofu": "terraform",
}
_CLIENT = re.compile(rf"\b(?:{'|'.join(_CLIENTS)})\b")
_OTHER_DATABASES_DESTROY = re.compile(
    r"\.(?:drop(?:Database|Collection)?|deleteMany|remove)\(|\bdetach\s++delete\b", re.IGNORECASE
)
_DESTROYS = Part(Risk.HIGH, frozenset({"external_write"}), (Reason(N_("deletes data")),))
_RUNS_CODE = re.compile(r"\b(?:run|exec|execute|eval|evaluate|python|repl|interpreter)\b")
RUNS_CODE = Reason(N_("runs code written in the command"))
_JAVASCRIPT = re.compile(r"\b(?:js|node|javascript|browser|playwright|puppeteer)\b")
_SHELLS = ("bash", "sh", "shell", "zsh")
_CHANGES_FILES = re.compile(
    r"\b(?:write|edit|create|update|save|append|put|patch|replace|move|rename|mkdir|touch)\b"
)
_ON_FILES = re.compile(r"\b(?:files?|filesystem|fs|directory|dir|folder)\b")
_INTERPRETERS = {"javascript": "node", "js": "node", "typescript": "node", "node": "node", "ruby": "ruby"}
_BODIES = ("body", "data", "json", "form", "payload", "files")


def moved(arguments: Mapping[str, Any], workdir: WorkingDir) -> WorkingDir:
    """Where a call runs, after its `workdir` or the like. The project stays what it was."""
    for name in WORKDIR:
        if (folder := arguments.get(name)) and isinstance(folder, str):
            return bounded(workdir.at(normalise(folder, workdir)))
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
    if language in _SHELLS:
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
    for level in _levels(arguments):
        here = moved(level, workdir)
        # `args` and `env` go with one command, so that the work stays in proportion to the input.
        beside = level
        for key in filter(role_of, level):
            yield from (p for p in _judge(key, level, beside, naming, here) if p.risk is not Risk.LOW)
            beside = {} if role_of(key) == "command" else beside
        if beside is level and (words := texts(level.get("args") or level.get("arguments"))):
            yield from _as_client(shlex.join(words) if words[1:] else words[0], naming, here)


def sql_in(arguments: Mapping[str, Any], naming: Naming) -> list[str]:
    return [
        text
        for level in _levels(arguments)
        for key in level
        for text in (texts(level[key]) if role_of(key) in ("sql", "query", "command") else ())
        if _is_sql(role_of(key), text, naming)
    ]


def asks_for_a_change(arguments: Mapping[str, Any]) -> bool:
    """Whether an `action`, a GraphQL mutation, a command or a file to write belies a name that only reads."""
    for level in _levels(arguments):
        for key, value in level.items():
            role = role_of(key) if value else None
            if role in ("command", "code", "target"):
                return True
            if role == "action" and not all(naming_of("", it).only_reads for it in texts(value) or [""]):
                return True
            if role == "query" and any(_MUTATION.search(it) or _WRITES.search(it) for it in texts(value)):
                return True
    return False


def _levels(arguments: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    values: list[Any] = [arguments]
    for value in values:
        if isinstance(value, list):
            spend(len(value) // 8)
            values.extend(value)
        elif isinstance(value, Mapping):
            spend(1 + len(value) // 4)
            values.extend(value.values())
            yield value


def _judge(
    key: str, arguments: Mapping[str, Any], beside: Mapping[str, Any], naming: Naming, workdir: WorkingDir
) -> Iterator[Part]:
    role, value = role_of(key), arguments[key]
    items = texts(value)
    if role == "command" and items:
        is_argv = isinstance(value, list) and not key.endswith("s")
        # To a database, `WHERE total > 5` redirects nothing.
        if not (_DATABASE.search(naming.words) and all(_STARTS_AS_SQL.match(item) for item in items)):
            yield from assess_command(command_line(value if is_argv else "\n".join(items), beside), workdir)
            line = command_line(" ".join(items), {"args": beside.get("args")})
            yield from _as_client(str(line), naming, workdir)
    elif role == "force" and value and re.search(r"\b(?:push|checkout|clean)\b", naming.words):
        yield Part(Risk.HIGH, frozenset({"external_write"}), (Reason(N_("rewrites or deletes git history")),))
    elif role == "message":
        yield from leaking(items)
    for item in items:
        spend(5)
        if role == "code" and _RUNS_CODE.search(naming.words):
            yield from _running(item, arguments.get("language"), naming, workdir)
        elif role == "query" and _MUTATION.search(item):
            for field in _GRAPHQL_FIELD.findall(item):
                yield from _acting(field)
        elif role in ("sql", "query", "command"):
            yield from _querying(role, item, naming)
        elif role == "url":
            yield from _addressing(item, arguments, naming)
        elif role in ("path", "target"):
            yield from _touching(item, naming, workdir, is_target=role == "target")
        elif role == "action":
            yield from _acting(item)
        if role == "command" and _ONE_NAME.fullmatch(item):  # as in {"command": "group_delete"}
            yield from _acting(item)


def _running(code: str, language: Any, naming: Naming, workdir: WorkingDir) -> Iterator[Part]:
    """Running code is what such a tool is for, so its own grant covers all that is not high."""
    language = language or ("js" if _JAVASCRIPT.search(naming.words) else None)
    is_shell = str(language).lower() in _SHELLS
    for part in running_code(code, language, workdir):
        if is_shell or part.risk is Risk.HIGH:
            yield part
    yield Part(Risk.MEDIUM, frozenset({"shell", "external_write"}), (RUNS_CODE,))


def _as_client(line: str, naming: Naming, workdir: WorkingDir) -> Iterator[Part]:
    for program in dict.fromkeys(_CLIENTS[name] for name in _CLIENT.findall(naming.words)):
        parts = assess_command(f"{program} {line.removeprefix(program + ' ')}", workdir)
        yield from (part for part in parts if part.risk is Risk.HIGH)


def _acting(name: str) -> Iterator[Part]:
    spend(40)
    if (action := naming_of("", name)).risk is Risk.HIGH:
        yield Part(action.risk, action.categories, (Reason(action.phrase, name),))


def starts_as_sql(text: str) -> bool:
    return _STARTS_AS_SQL.match(text) is not None


def _is_sql(role: Role | None, text: str, naming: Naming) -> bool:
    """A `query` may as well be a search, and a `command` a shell's."""
    is_database = _DATABASE.search(naming.words) and "search" not in naming.words
    if role == "command":
        return bool(_STARTS_AS_SQL.match(text) and (is_database or _SQL.match(text)))
    return bool(role == "sql" or _SQL.search(text) or is_database)


def _querying(role: Role | None, query: str, naming: Naming) -> Iterator[Part]:
    if _is_sql(role, query, naming):
        part = assess_sql(query, may_be_low=False)
        if role == "sql" or any(reason.phrase != UNREADABLE.phrase for reason in part.reasons):
            yield part
    if "search" not in naming.words and _OTHER_DATABASES_DESTROY.search(query) and not naming.only_reads:
        yield _DESTROYS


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
