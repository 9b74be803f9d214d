"""The parts of one tool call."""

from collections.abc import Iterator
from dataclasses import replace

from bot.i18n import N_
from bot.risk.budget import spend
from bot.risk.model import UNPARSED, Call, Part, Reason, Risk, Scope
from bot.risk.paths import WorkingDir
from bot.risk.tools.arguments import found_in, moved
from bot.risk.tools.catalogue import FOLDER, Tool, built_in, subject_names, switch_of
from bot.risk.tools.jobs import FIXED, HANDLERS, unclear
from bot.risk.tools.keys import role_of
from bot.risk.tools.naming import naming_of
from bot.risk.values import texts

_ACTS = ("command", "sql", "url", "path", "target")
_NO_COMMAND = Part(Risk.HIGH, frozenset({"shell"}), (Reason(UNPARSED),))


def parts_of(call: Call, workdir: WorkingDir) -> list[Part]:
    spend(5 * len(call.arguments))
    tool = built_in(call)
    return list(_known(call, tool, workdir) if tool else _unknown(call, workdir))


def _unknown(call: Call, workdir: WorkingDir) -> Iterator[Part]:
    naming = naming_of(call.server or "", call.tool)
    scope = Scope("tool", call.tool)
    runs_commands = any(role_of(key) == "command" for key in call.arguments)
    is_question = naming.risk is Risk.MEDIUM and call.context.get("ask")
    phrase = N_("the agent wants a person's answer") if is_question else naming.phrase
    yield Part(
        naming.risk,
        naming.categories | {"shell"} if runs_commands else naming.categories,
        (Reason(phrase, call.tool if naming.risk is Risk.HIGH else ""),),
        scope=scope if naming.risk is Risk.MEDIUM else None,
    )
    for part in found_in(call.arguments, naming, workdir):
        is_sql = part.risk is Risk.MEDIUM and part.categories <= {"external_write", "read"}
        yield replace(part, scope=scope) if is_sql else part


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
    elif tool.job == "control":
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
