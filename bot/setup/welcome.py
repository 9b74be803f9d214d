"""What a start does for a newcomer: a token for their agents, a way into the inbox, and the next step."""

import logging
import os
import shlex
import shutil
import sys
from pathlib import Path

import click

from bot.access import sign_in, tokens
from bot.agent.credentials import save_token
from bot.app import OPERATOR, App
from storage import kv
from storage.engine.transaction import Transaction

log = logging.getLogger(__name__)

FIRST_AGENT = "default"


def welcome(app: App) -> None:
    nodgate, person = _command(), sign_in.default_person(app.config)
    ask = f'{nodgate} ask "Publish the report?"'
    if FIRST_AGENT in app.config.agents:
        _save_first_token(app)
    else:
        ask = f"NODGATE_TOKEN=$({nodgate} token agent {next(iter(app.config.agents))}) {ask}"
    if person and sys.stderr.isatty():  # a link in a log would sign in whoever reads the log
        link = app.db.write_now(lambda tx: sign_in.link(tx, app, person, OPERATOR))
        inbox = f"Open the inbox as {person} (the link works once, for ten minutes):\n\n  {link}"
    else:
        inbox = f"For a link to the inbox, run:\n\n  {nodgate} login{'' if person else ' PERSON'}"
    click.echo(f"\n{inbox}\n\nThen try `nodgate ask` in another terminal:\n\n  {ask}\n", err=True)


def _command() -> str:
    """What to type, in any folder of another terminal, to run this same program with the same settings."""
    program, on_path = os.path.abspath(sys.argv[0]), shutil.which("nodgate")
    words = ["nodgate" if on_path and os.path.realpath(on_path) == os.path.realpath(program) else program]
    env_file: Path | None = click.get_current_context().find_root().obj
    return shlex.join([*words, "--env-file", str(env_file.absolute())] if env_file else words)


def _save_first_token(app: App) -> None:
    """Once for each address, so that a token which was revoked does not come back."""
    url = app.settings.local_url

    def unit(tx: Transaction) -> None:
        if kv.claim(tx, f"first token:{url}"):
            save_token(url, tokens.issue(tx, "agent", FIRST_AGENT, OPERATOR))

    try:
        app.db.write_now(unit)
    except OSError as error:
        log.warning("Could not save a token for this user's agents: %s", error)
