"""What each coding agent sends to a hook, what it understands in return, and where it keeps its hooks."""

from collections.abc import Callable
from typing import NamedTuple

from bot.agent.verbatim_json import Json

MARGIN = 10  # seconds of a runtime's timeout that are kept for starting up and answering
SHORTEST_TIMEOUT = MARGIN + 1


class Event(NamedTuple):
    """A moment at which the hook is run. To every event, `{}` means "no objection"."""

    deny: Callable[[str], Json]  # given the reason
    allow: Callable[[Json], Json] = lambda _call: {}  # also skips the runtime's own prompt, where it can
    is_prompt: bool = False  # the runtime is about to ask at its terminal


class Runtime(NamedTuple):
    events: dict[str, Event]  # the first is assumed where the input names none
    fields: dict[str, str]  # for each of our names, the input's dotted paths: the first with a value counts
    default_timeout: int  # seconds that the runtime gives a hook whose settings name none
    settings: str  # its settings file, under the user's home
    handler: Json  # our entry's fixed keys
    next_step: str
    folder_variable: str = ""  # moves the folder of the settings file
    project_settings: str = ""
    file_defaults: Json = {}  # noqa: RUF012
    grouped: bool = True  # entries stand in groups: [{"hooks": [entry]}]
    ticks_per_second: int = 1
    longest_timeout: int = 24 * 3600
    shell_tool: str = ""  # what to call a shell command that arrives without a tool's name
    foreign_events: tuple[str, ...] = ()  # from another runtime that reads this one's settings


def _specific(event: str, **output: object) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event, **output}}


def _plan_input(call: Json) -> Json:
    # Claude Code accepts the approval of a plan only together with the tool's input.
    return {"updatedInput": call["arguments"]} if call["tool"] == "ExitPlanMode" else {}


PRE_TOOL_USE = Event(
    deny=lambda why: _specific("PreToolUse", permissionDecision="deny", permissionDecisionReason=why),
    allow=lambda call: _specific(
        "PreToolUse",
        permissionDecision="allow",
        permissionDecisionReason="Approved in nodgate",
        **_plan_input(call),
    ),
)
PERMISSION_REQUEST = Event(
    deny=lambda why: _specific("PermissionRequest", decision={"behavior": "deny", "message": why}),
    allow=lambda call: _specific("PermissionRequest", decision={"behavior": "allow", **_plan_input(call)}),
    is_prompt=True,
)
CURSOR_EVENT = Event(
    deny=lambda why: {"permission": "deny", "user_message": why, "agent_message": why},
    allow=lambda _call: {"permission": "allow"},
)
FIELDS = {"tool": "tool_name", "session_id": "session_id", "cwd": "cwd"}

RUNTIMES = {
    "claude-code": Runtime(
        events={"PreToolUse": PRE_TOOL_USE, "PermissionRequest": PERMISSION_REQUEST},
        foreign_events=("preToolUse",),  # Cursor's, which has a hook of its own
        fields={**FIELDS, "turn_id": "prompt_id", "subagent": "agent_type"},
        default_timeout=600,
        settings=".claude/settings.json",
        folder_variable="CLAUDE_CONFIG_DIR",
        project_settings=".claude/settings.local.json",
        handler={"type": "command", "onFailure": "block"},
        next_step="Restart Claude Code.",
    ),
    "codex": Runtime(
        # Codex takes an `allow` before the call for a hook's error.
        events={"PreToolUse": Event(deny=PRE_TOOL_USE.deny), "PermissionRequest": PERMISSION_REQUEST},
        fields={**FIELDS, "turn_id": "turn_id", "subagent": "agent_type"},
        default_timeout=600,
        settings=".codex/hooks.json",
        folder_variable="CODEX_HOME",
        project_settings=".codex/hooks.json",
        handler={"type": "command"},
        next_step="Codex skips a new hook until you trust it: start Codex and type /hooks.",
    ),
    "gemini": Runtime(
        events={
            "BeforeTool": Event(
                deny=lambda why: {"decision": "deny", "reason": why},
                allow=lambda _call: {"decision": "allow"},
            )
        },
        fields={**FIELDS, "tool": "mcp_context.tool_name tool_name", "server": "mcp_context.server_name"},
        default_timeout=60,
        settings=".gemini/settings.json",
        project_settings=".gemini/settings.json",
        handler={"name": "nodgate", "type": "command"},
        ticks_per_second=1000,
        next_step="Restart Gemini CLI.",
    ),
    "cursor": Runtime(
        events={"beforeShellExecution": CURSOR_EVENT, "beforeMCPExecution": CURSOR_EVENT},
        fields={
            **FIELDS,
            "server": "mcp_server_name",
            "session_id": "conversation_id",
            "turn_id": "generation_id",
            "cwd": "cwd workspace_roots[]",
        },
        shell_tool="Shell",
        default_timeout=30,
        settings=".cursor/hooks.json",
        project_settings=".cursor/hooks.json",
        file_defaults={"version": 1},
        handler={"failClosed": True},
        grouped=False,
        next_step="Restart Cursor. Its shell commands and MCP calls are gated; its own file edits are not.",
    ),
    "hermes": Runtime(
        events={"pre_tool_call": Event(deny=lambda why: {"action": "block", "message": why})},
        fields={**FIELDS, "turn_id": "extra.turn_id"},
        default_timeout=60,
        longest_timeout=300,
        settings=".hermes/config.yaml",
        folder_variable="HERMES_HOME",
        handler={"fail_closed": True},
        grouped=False,
        next_step="Hermes skips a new hook until you consent: start it once with --accept-hooks.",
    ),
}
