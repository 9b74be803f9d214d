"""`nodgate mcp serve`."""

from pathlib import Path

import click


@click.command()
@click.pass_obj
def serve(env_file: Path | None) -> None:
    """Offer flows, and asking a person, as MCP tools over stdio.

    In the MCP client's settings, name this as the server's command. No tool can approve anything.

    \b
    Example:
      nodgate mcp serve
    """
    from bot.agent.client import Client
    from bot.agent.credentials import SettingsError, find_server
    from bot.agent.mcp import server

    try:
        client = Client(*find_server(env_file))
    except SettingsError as error:
        raise click.ClickException(str(error)) from None
    server.serve(client)
