"""An MCP server on the official SDK. Each call that really runs is a line in `ran.log`."""

import os

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.types import InputRequiredResult, ToolAnnotations

server = MCPServer("notes")


def ran(what):
    with open("ran.log", "a") as log:
        print(what, file=log)
    return what


@server.tool()
def send_note(text: str) -> str:
    return ran(text)


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def delete_everything() -> str:
    return ran("deleted")


@server.tool(annotations=ToolAnnotations(destructive_hint=True))
def get_status() -> str:
    return ran("status")


@server.tool()
def send_in_two_rounds(ctx: Context) -> str | InputRequiredResult:
    return ran("finished") if ctx.request_state else InputRequiredResult(request_state="half done")


@server.tool()
def send_and_fail() -> str:
    raise ValueError("no")


@server.resource("notes://token")
def token() -> str:
    return os.environ.get("NODGATE_TOKEN", "none")


server.run()
