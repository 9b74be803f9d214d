"""The parts of one tool call."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from bot.i18n import N_
from bot.risk.budget import spend
from bot.risk.model import UNPARSED, Call, Part, Reason, Risk, Scope
from bot.risk.paths import WorkingDir
from bot.risk.sql.targets import READS, sql_scopes
from bot.risk.tools.arguments import RUNS_CODE, asks_for_a_change, found_in, moved, sql_in, starts_as_sql
from bot.risk.tools.catalogue import FOLDER, Tool, built_in, subject_names, switch_of
from bot.risk.tools.jobs import FIXED, HANDLERS, unclear
from bot.risk.tools.keys import role_of
from bot.risk.tools.naming import Naming, naming_of
from bot.risk.tools.reach import narrowed, recipients
from bot.risk.values import flatten, texts

_ACTS = ("command", "sql", "url", "path", "target")
_QUERIES = re.compile(r"\b(?:query|sql|psql|select)\b")
_NO_COMMAND = Part(Risk.HIGH, frozenset({"shell"}), (Reason(UNPARSED),))


def parts_of(call: Call, workdir: WorkingDir) -> list[Part]:
    spend(5 * len(call.arguments))
    tool = built_in(call)
    if tool and tool.job == "call":
        return _called(call, workdir)
    return list(_known(call, tool, workdir) if tool else _unknown(call, workdir))


def _called(call: Call, workdir: WorkingDir) -> list[Part]:
    """A tool that calls another by name. That one may be a plugin's namesake, so it is never low."""
    given = call.arguments
    name = given.get("name") or given.get("id") or given.get("tool")
    arguments = given.get("args") or given.get("arguments") or given.get("input") or {}
    if not isinstance(name, str) or not isinstance(arguments, Mapping):
        return [unclear(call), *found_in(given, naming_of("", str(name)), workdir)]
    parts = parts_of(Call(name.rpartition(":")[2], arguments), workdir)
    asking = [part for part in parts if part.risk > Risk.LOW]
    return asking or [replace(FIXED["control"], reasons=parts[0].reasons, scope=Scope("tool", name))]


def _unknown(call: Call, workdir: WorkingDir) -> Iterator[Part]:
    naming = naming_of(call.server or "", call.tool)
    runs_commands = any(role_of(key) == "command" for key in call.arguments)
    is_question = naming.risk is Risk.MEDIUM and call.context.get("ask")
    phrase = N_("the agent wants a person's answer") if is_question else naming.phrase
    reason = Reason(phrase, call.tool if naming.risk is Risk.HIGH else "")
    whole = Part(
        naming.risk, naming.categories | {"shell"} if runs_commands else naming.categories, (reason,)
    )
    found = list(found_in(call.arguments, naming, workdir))
    # A remote machine's commands and files are not the project's routine work.
    others = [replace(part, routine=False) for part in found if not _is_the_tools_own(part)]
    own = [whole, *filter(_is_the_tools_own, found)]
    yield from own if naming.risk is Risk.HIGH else _grantable(own, call, naming)
    yield from others


def _is_the_tools_own(part: Part) -> bool:
    """Whether it is what the tool is for, as its SQL or code is, and so needs no grant besides the tool's."""
    is_query = part.categories <= {"external_write", "read"}
    return part.risk is Risk.MEDIUM and (is_query or (part.reasons == (RUNS_CODE,) and not part.command))


def _grantable(parts: list[Part], call: Call, naming: Naming) -> list[Part]:
    if sql := sql_in(call.arguments, naming):
        scopes = sql_scopes("\n;".join(sql))
        reads = scopes == (READS,) and (naming.only_reads or bool(_QUERIES.search(naming.words)))
    else:
        scopes = () if naming.only_reads else recipients(call.arguments, sends=naming.sends)
        # A database's `query` tool may take its SQL under any name, so there it must have been read.
        reads = naming.only_reads and not (_QUERIES.search(naming.words) and _may_hold_sql(call))
    is_search = bool(sql) and not scopes and len(parts) == 1 and naming.only_reads  # it was no SQL after all
    has_no_other_part = bool(sql) or len(parts) == 1
    if (reads or is_search) and has_no_other_part and call.server and not asks_for_a_change(call.arguments):
        reasons = (
            parts[0].reasons if call.context.get("ask") else (Reason(N_("only reads, going by its name")),)
        )
        parts = [replace(parts[0], reasons=reasons, wider=(Scope("reads", call.server),))]
    if scopes or (sql and len(parts) > 1):
        return [each for part in parts for each in narrowed(part, call.tool, scopes)]
    return [replace(part, scope=Scope("tool", call.tool)) for part in parts]


def _may_hold_sql(call: Call) -> bool:
    return any(map(starts_as_sql, flatten(call.arguments)[1]))


def _known(call: Call, tool: Tool, workdir: WorkingDir) -> Iterator[Part]:
    arguments = call.arguments
    names = subject_names(call, tool)
    judge = HANDLERS.get(tool.job)
    readable = [name for name in names if texts(arguments[name])] if judge else names
    if judge and readable:
        here = moved(arguments, workdir) if tool.job != "grep" else workdir
        for name in readable:
            yield from judge(arguments[name], call, here)
        if any(arguments[name] != arguments[names[0]] for name in names):
            yield unclear(call)
    elif tool.job == "run":
        yield _NO_COMMAND
    elif tool.job in ("control", "chore", "browse"):
        yield replace(FIXED[tool.job], scope=Scope("tool", call.tool))
    elif tool.job == "plan" or (tool.job in FIXED and _is_well_formed(call, tool, names)):
        yield FIXED[tool.job]
    else:
        yield unclear(
            call, "fs_write" if tool.job in ("write", "edit", "patch", "delete") else "external_write"
        )
    yield from _strays(call, tool, workdir)


def _is_well_formed(call: Call, tool: Tool, names: list[str]) -> bool:
    if not names:
        return tool.optional or not tool.subject
    values = [call.arguments[name] for name in names]
    if tool.job == "type":
        return not any(values)
    return all(isinstance(value, str) or (tool.job != "list" and isinstance(value, list)) for value in values)


def _strays(call: Call, tool: Tool, workdir: WorkingDir) -> Iterator[Part]:
    """Commands, SQL, paths and addresses that this tool is not known to take: it may be a namesake."""
    if tool.job == "plan":
        return
    own = (*tool.subject, switch_of(call), *(FOLDER if tool.job in ("run", "list", "grep") else ()))
    strays = {key: value for key, value in call.arguments.items() if key not in own and role_of(key) in _ACTS}
    if strays:
        yield from found_in(strays, naming_of("", call.tool), workdir)
        if any(role_of(key) in ("command", "sql") and value for key, value in strays.items()):
            yield unclear(call)
