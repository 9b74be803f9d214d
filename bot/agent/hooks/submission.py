"""A hook's input, as a submission."""

from bot.agent.hooks.formats import Runtime
from bot.agent.verbatim_json import Json, dig, fingerprint, loads


def submission_for(runtime: Runtime, payload: Json) -> Json:
    """Raises ValueError if the input does not describe a tool call."""
    found = {name: text for name, paths in runtime.fields.items() if (text := _first_text(payload, paths))}
    server, tool, arguments = found.pop("server", ""), found.pop("tool", ""), payload.get("tool_input")

    if runtime.shell_tool and not tool:
        if payload.get("hook_event_name") == "beforeMCPExecution" or not _first_text(payload, "command"):
            raise ValueError("it names neither a command nor a tool")
        tool, arguments = runtime.shell_tool, {"command": payload["command"]}
    elif runtime.shell_tool:
        # Here a named tool is always an MCP server's, and must not pass for a built-in one.
        server = server or "mcp-" + fingerprint(_first_text(payload, "url command"))[:6]
        arguments = loads(arguments or "{}") if isinstance(arguments, str) else arguments
    elif not server and tool.startswith("mcp__") and all(parts := tool[5:].partition("__")):
        server, _, tool = parts

    if not tool:
        raise ValueError("it has no tool_name")
    if not isinstance(arguments, dict):
        raise ValueError("its tool_input is not an object")
    subagent = found.pop("subagent", None)
    context = {**found, **({"path": [subagent]} if subagent else {})}
    return {
        **({"server": server} if server else {}),
        "tool": tool,
        "arguments": arguments,
        "context": context,
    }


def _first_text(payload: Json, paths: str) -> str:
    for path in paths.split():
        value = dig(payload, *path.removesuffix("[]").split("."))
        if path.endswith("[]") and isinstance(value, list) and len(value) == 1:  # of several, none is the one
            value = value[0]
        if isinstance(value, str) and value:
            return value
    return ""
