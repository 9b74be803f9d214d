"""`nodgate ask`, and the options that it shares with `nodgate run`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bot.durations import for_protocol, seconds_in

if TYPE_CHECKING:
    from bot.agent.script import Options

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
    if (seconds := seconds_in(text) or 0) < 1:
        raise click.BadParameter("write a whole number and a unit, such as 90s, 10m, 2h or 3d.")
    return for_protocol(seconds)


timeout_option = click.option(
    "--timeout",
    metavar="DURATION",
    callback=_duration,
    help="How long a person has to answer, such as 10m. By default the agent's settings say.",
)


def request_options(command: Callable[..., None]) -> Callable[..., None]:
    """The fields of `script.Options`."""
    for option in reversed(
        (
            timeout_option,
            click.option("--reason", help="Why you ask; shown on the card."),
            click.option("--risk", type=click.Choice(["low", "medium", "high"]), help="Rate it at least so."),
            click.option(
                "--link", metavar="URL", help="A page about the request, such as the pipeline's run."
            ),
            click.option(
                "--json", "as_json", is_flag=True, help="Print the result and who decided, as JSON."
            ),
            click.option("--no-wait", is_flag=True, help="Only submit it, and print its id for --request."),
            click.option("--request", "request_id", metavar="ID", help="Wait for what --no-wait submitted."),
        )
    ):
        command = option(command)
    return command


def checked(env_file: Path | None, given: dict[str, Any]) -> "Options":
    from bot.agent.approval import is_request_id
    from bot.agent.script import Options

    options = Options(env_file, **given)
    if options.request_id is not None and not is_request_id(options.request_id):
        raise click.BadParameter("it is not an id that --no-wait printed.", param_hint="--request")
    if options.request_id and options.no_wait:
        raise click.UsageError("--no-wait submits a request and --request waits for one. Give one of them.")
    return options


@click.command(epilog=EXIT_CODES)
@click.argument("question")
@click.option("--choice", "choices", metavar="TEXT", multiple=True, help="An answer to pick. Repeat it.")
@click.option("--multiple", is_flag=True, help="Several choices may be picked. Each is printed on a line.")
@click.option("--text", is_flag=True, help="The person may type an answer.")
@request_options
@click.pass_obj
def ask(
    env_file: Path | None,
    /,
    question: str,
    choices: tuple[str, ...],
    multiple: bool,
    text: bool,
    **given: Any,
) -> None:
    """Ask a person a question, and exit 0 only if they approve.

    With --choice or --text, it prints their answer instead, and exits 0 once there is one.

    \b
    Example:
      nodgate ask "Publish the report?" && ./publish.sh
      region=$(nodgate ask "Deploy where?" --choice eu --choice us)
    """
    from bot.agent import script

    options = checked(env_file, given)
    if not question.strip():
        raise click.BadParameter("it is empty.", param_hint="QUESTION")
    if multiple and not choices:
        raise click.UsageError("--multiple needs some --choice to pick from.")
    if not (choices or text):
        script.ask(question, options)
    elif options.risk:
        raise click.UsageError("--risk is for approvals. An answer to --choice or --text approves nothing.")
    else:
        script.ask_for_answer(
            {"question": question, "choices": list(choices), "multiple": multiple, "text": text}, options
        )
