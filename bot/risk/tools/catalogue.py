"""The built-in tools of Claude Code, Codex, Gemini CLI, Cursor, OpenClaw, OpenCode and Hermes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from bot.risk.model import Call

Job = Literal[
    "run",  # a shell command
    "type",  # input for a running program
    "python",
    "read",
    "list",  # names of files, not their contents
    "grep",
    "write",
    "edit",
    "patch",
    "delete",
    "sql",
    "fetch",
    "view",  # a picture or document, by path or address
    "search",
    "browse",  # clicks and types in a browser
    "call",  # another tool, by name
    "look",  # the runtime's own state
    "notes",
    "delegate",
    "plan",
    "control",  # the runtime's own processes and schedules
    "chore",  # control that is part of everyday work: loading a skill, stopping its own process
    "configure",  # the runtime's own settings
]


@dataclass(frozen=True, slots=True)
class Tool:
    job: Job
    subject: tuple[str, ...] = ()  # the names under which runtimes pass the argument that it acts on
    optional: bool = False  # the subject may be left out
    switch: str = ""  # an argument that picks one of `modes`; any other value leaves this entry
    modes: Mapping[str, "Tool"] = field(default_factory=dict)


def _each(names: str, tool: Tool) -> dict[str, Tool]:
    return dict.fromkeys(names.split(), tool)


FILE = ("file_path", "path", "absolute_path", "target_file", "notebook_path", "filePath", "file", "filename")
FOLDER = ("path", "dir_path", "target_directory", "relative_workspace_path", "directory")
WORKDIR = ("workdir", "cwd", "dir_path", "directory", "working_directory", "working_dir")
_COSMETIC = """description explanation justification instruction instructions timeout timeout_ms timeoutMs
    timeout_seconds yieldMs yield_time_ms block_until_ms max_output_tokens run_in_background is_background
    background notify_on_complete check_interval pty tty login prefix_rule offset limit head_limit
    start_line end_line pages max_chars maxChars extractMode title timeoutSeconds watch_patterns delay_ms
    wait_for_previous"""
COSMETIC = frozenset(_COSMETIC.split())

_LOOK, _CONTROL, _CHORE, _NOTES = Tool("look"), Tool("control"), Tool("chore"), Tool("notes")
_READ, _WRITE, _EDIT = Tool("read", FILE), Tool("write", FILE), Tool("edit", FILE)
_PATCH = Tool("patch", ("input", "patch", "command", "patchText", "diff"))
_TYPE = Tool("type", ("chars", "data", "text", "literal", "keys"), optional=True)
_QUERY = ("query", "q", "search_term", "queries")

_TOOLS: dict[str, Tool] = {
    **_each(
        """Bash bash Shell shell shell_command local_shell container.exec exec exec_command unified_exec
        run_shell_command run_terminal_cmd run_terminal_command terminal Monitor PowerShell""",
        Tool("run", ("command", "cmd")),
    ),
    "write_stdin": _TYPE,
    "process": Tool(
        "control",
        switch="action",
        modes=_each("list poll log wait", _LOOK)
        | _each("kill clear remove close", _CHORE)
        | _each("write submit paste send-keys", _TYPE),
    ),
    "execute_code": Tool("python", ("code",)),
    **_each("Read read read_file file_read NotebookRead view_image", _READ),
    "read_many_files": Tool("read", ("paths", "include")),
    **_each("LS ls list list_dir list_directory", Tool("list", FOLDER, optional=True)),
    **_each("Glob glob glob_file_search file_search", Tool("list", ("pattern", "glob_pattern", "query"))),
    **_each(
        "Grep grep grep_files grep_search search_file_content search_files codebase_search SemanticSearch",
        Tool("grep", ("pattern", "query")),
    ),
    **_each("Write write write_file file_write", _WRITE),
    **_each(
        """Edit edit MultiEdit multiedit NotebookEdit replace edit_file file_edit search_replace
        StrReplace""",
        _EDIT,
    ),
    **_each(
        "str_replace_editor str_replace_based_edit_tool",
        Tool("edit", FILE, switch="command", modes={"view": _READ, "create": _WRITE}),
    ),
    **_each("apply_patch ApplyPatch", _PATCH),
    "patch": Tool("edit", FILE, switch="mode", modes={"patch": _PATCH}),
    **_each("file_delete delete_file Delete", Tool("delete", FILE)),
    "database_query": Tool("sql", ("query", "sql", "statement")),
    **_each("WebFetch webfetch web_fetch web_extract browser_navigate", Tool("fetch", ("url", "urls"))),
    **_each("WebSearch websearch codesearch web_search google_web_search x_search", Tool("search", _QUERY)),
    **_each(
        """BashOutput TaskOutput TaskGet TaskList TodoRead ToolSearch AskUserQuestion EnterPlanMode LSP
        CronList ListMcpResourcesTool list_mcp_resources list_mcp_resource_templates request_user_input
        wait wait_agent ask_user enter_plan_mode get_internal_docs read_lints ReadLints AskQuestion
        session_status sessions_list sessions_history agents_list memory_search memory_get session_search
        skills_list skill_view clarify browser_snapshot ListAgents ReportFindings list_agents
        DeferredToolPlaceholder
        list_agent_models get_goal list_background_processes read_background_output complete_task todoread
        question lsp plan_enter tool_search tool_describe sessions_yield read_terminal project_list
        browser_back browser_scroll browser_get_images browser_vision kanban_list kanban_show
        kanban_attachments StructuredOutput tracker_get_task tracker_list_tasks tracker_visualize""",
        _LOOK,
    ),
    **_each("TodoWrite todowrite todo_write write_todos", Tool("notes", ("todos",))),
    "update_plan": Tool("notes", ("plan",)),
    "save_memory": Tool("notes", ("fact",)),
    **_each(
        """TaskCreate TaskUpdate todo todo_list update_memory memory create_goal update_goal update_topic
        tracker_create_task tracker_update_task tracker_add_dependency kanban_heartbeat""",
        _NOTES,
    ),
    **_each(
        "Task Agent spawn_agent sessions_spawn delegate_task delegate_to_agent invoke_agent send_input",
        Tool("delegate", ("prompt", "task", "message", "goal", "tasks", "items", "objective")),
    ),
    "task": Tool("delegate", ("prompt",), switch="command"),  # that only names the slash command behind it
    "resume_agent": Tool("delegate"),
    "SendMessage": Tool("chore"),  # to another of its agents
    "plan": Tool("plan", ("plan",)),
    **_each("ExitPlanMode exit_plan_mode plan_exit", Tool("plan", ("plan",), optional=True)),
    **_each(
        """KillShell KillBash TaskStop close_agent close_terminal Skill skill SlashCommand activate_skill
        ScheduleWakeup EnterWorktree TeamCreate TeamDelete""",
        _CHORE,
    ),
    **_each("CronCreate CronDelete skill_manage", _CONTROL),
    "Workflow": Tool("control", ("script",), optional=True),
    "ExitWorktree": Tool("control", switch="action", modes={"keep": _CHORE}),
    "subagents": Tool("chore", switch="action", modes={"list": _LOOK}),
    **_each("vision_analyze video_analyze", Tool("view", ("image_url", "video_url"))),
    **_each("image pdf", Tool("view", ("image", "images", "pdf", "pdfs"))),
    **_each("browser_click browser_type browser_press browser_dialog browser_cdp", Tool("browse")),
    "browser_console": _LOOK,
    "tool_call": Tool("call"),
    "openclaw": Tool("configure"),  # has another model turn change its setup
    **_each("cron cronjob", Tool("control", switch="action", modes=_each("list status runs", _LOOK))),
    "gateway": Tool("configure", switch="action", modes=_each("config.schema config.schema.lookup", _LOOK)),
}
_GEMINI_FETCH = Tool("fetch", ("prompt",))  # its addresses are inside the prompt


def built_in(call: Call) -> Tool | None:
    """A server's tool is never built in, whatever it is called."""
    tool = None if call.server else _TOOLS.get(call.tool)
    if tool and call.tool == "process" and call.arguments.get("hex"):
        return Tool("run")  # it types bytes that cannot be read as a command
    if tool and tool.switch and isinstance(mode := call.arguments.get(tool.switch), str):
        return tool.modes.get(mode, tool)
    if tool and call.tool == "web_fetch" and call.arguments.keys() - COSMETIC == {"prompt"}:
        return _GEMINI_FETCH
    if tool and call.tool == "browser_console" and call.arguments.get("expression"):
        return Tool("browse")
    return tool


def switch_of(call: Call) -> str:
    return _TOOLS[call.tool].switch


def subject_names(call: Call, tool: Tool) -> list[str]:
    return [name for name in tool.subject if call.arguments.get(name) is not None]
