import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from bot.agent.credentials import SettingsError, find_server
from bot.agent.hooks.formats import RUNTIMES, SHORTEST_TIMEOUT

INSTALLED_TIMEOUT = 600


class HookGroup(click.Group):
    """Any other word is taken for a runtime, so that a misspelt one also ends in a denial."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *RUNTIMES]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        return self.commands.get(cmd_name) or _app(cmd_name)


def _app(runtime: str) -> click.Command:
    """For help, and for `nodgate --env-file FILE hook ...`. Otherwise the entry point skips click."""

    @click.command(
        runtime,
        context_settings={"ignore_unknown_options": True},
        help=f"""Decide the {runtime} tool call on standard input.

        \b
        --timeout SECONDS  How long the runtime lets this hook run.
        --env-file FILE    Read NODGATE_URL and NODGATE_TOKEN from this file.

        \b
        Example:
          nodgate hook {runtime} --timeout 300 < call.json
        """,
    )
    @click.argument("options", nargs=-1, type=click.UNPROCESSED, metavar="")
    @click.pass_obj
    def app(env_file: Path | None, options: tuple[str, ...]) -> None:
        from bot.agent.hooks.run import main

        sys.exit(main([runtime, *([f"--env-file={env_file}"] if env_file else []), *options]))

    return app


@click.group(cls=HookGroup)
def hook() -> None:
    """Gate a coding agent's tool calls.

    \b
    Example:
      nodgate hook install claude-code
    """


runtime_argument = click.argument("runtime", type=click.Choice(list(RUNTIMES)))
project_option = click.option("--project", is_flag=True, help="Only for the project in the current folder.")
file_option = click.option(
    "--file", type=click.Path(dir_okay=False, path_type=Path), help="The settings file, if it is elsewhere."
)


@hook.command()
@runtime_argument
@project_option
@file_option
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.IntRange(min=SHORTEST_TIMEOUT),
    help=f"How long a call may wait. By default {INSTALLED_TIMEOUT}, or the most that the runtime allows.",
)
@click.pass_obj
def install(
    env_file: Path | None, runtime: str, project: bool, file: Path | None, timeout: int | None
) -> None:
    """Add the hook to a runtime's settings.

    With `nodgate --env-file FILE hook install ...`, the hook takes its server and token from that file.

    \b
    Example:
      nodgate hook install claude-code
    """
    from bot.agent.hooks import install as hook_settings

    longest = RUNTIMES[runtime].longest_timeout
    if timeout and timeout > longest:
        raise click.BadParameter(
            f"{runtime} hooks run for {longest} seconds at most.", param_hint="--timeout"
        )
    with _plain_errors():
        path = file or hook_settings.settings_file(runtime, project)
        program, seconds = Path(sys.argv[0]).absolute(), timeout or min(INSTALLED_TIMEOUT, longest)
        changed = hook_settings.install(runtime, path, program, seconds, env_file)
    click.echo(f"Added the hook to {path}." if changed else f"The hook is already in {path}.")
    click.echo(RUNTIMES[runtime].next_step)
    try:
        find_server(env_file)
    except SettingsError as error:
        click.echo(f"For now it would deny every call. {error}", err=True)


@hook.command()
@runtime_argument
@project_option
@file_option
def uninstall(runtime: str, project: bool, file: Path | None) -> None:
    """Take the hook out of a runtime's settings.

    \b
    Example:
      nodgate hook uninstall claude-code
    """
    from bot.agent.hooks import install as hook_settings

    with _plain_errors():
        path = file or hook_settings.settings_file(runtime, project)
        removed = hook_settings.uninstall(runtime, path)
    click.echo(f"Removed the hook from {path}." if removed else f"The hook is not in {path}.")


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except SettingsError as error:
        raise click.ClickException(str(error)) from None
