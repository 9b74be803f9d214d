import sys
from pathlib import Path

import click

from bot.cli.ask import EXIT_CODES, reason_option, timeout_option


@click.command(epilog=EXIT_CODES, context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
@timeout_option
@reason_option
@click.pass_obj
def run(env_file: Path | None, command: tuple[str, ...], timeout: str | None, reason: str | None) -> None:
    """Run a command once it is approved, and exit with its exit code.

    It runs exactly as given, with no shell. Routine commands pass without a card.

    \b
    Example:
      nodgate run --timeout 30m -- terraform apply plan.tfplan
    """
    from bot.agent import script

    sys.exit(script.run(command, timeout, reason, env_file))
