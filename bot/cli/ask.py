import re
from pathlib import Path

import click

EXIT_CODES = """\b
Exit codes:
  77   denied
  75   expired
  76   cancelled by someone else
  69   the server is unreachable
  78   bad settings, or the server refused the request
  130  Ctrl-C, which withdraws the request"""


def _duration(_ctx: click.Context, _param: click.Parameter, text: str | None) -> str | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"([1-9][0-9]{0,8}) ?([smhd])", text.strip().lower())):
        raise click.BadParameter("write a whole number and a unit, such as 90s, 10m, 2h or 3d.")
    return f"{int(match[1]) * 24}h" if match[2] == "d" else match[1] + match[2]  # the protocol has no days


timeout_option = click.option(
    "--timeout",
    metavar="DURATION",
    callback=_duration,
    help="How long a person has to answer, such as 10m. By default the agent's settings say.",
)
reason_option = click.option("--reason", help="Why you ask; shown on the card.")


@click.command(epilog=EXIT_CODES)
@click.argument("question")
@timeout_option
@reason_option
@click.pass_obj
def ask(env_file: Path | None, question: str, timeout: str | None, reason: str | None) -> None:
    """Ask a person a question, and exit 0 only if they approve.

    \b
    Example:
      nodgate ask "Publish the report?" && ./publish.sh
    """
    from bot.agent import script

    if not question.strip():
        raise click.BadParameter("it is empty.", param_hint="QUESTION")
    script.ask(question, timeout, reason, env_file)
