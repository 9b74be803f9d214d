"""`nodgate ask` and `nodgate run`: approval for scripts, cron and CI. They speak on standard error only."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.agent.approval import ApprovalRequest
from bot.agent.client import Client, Refused, ServerError, Unreachable
from bot.agent.credentials import SettingsError, child_environment, find_server
from bot.agent.interrupts import Interrupted, ignore_stop, on_stop, raise_on_stop
from bot.agent.verbatim_json import Json

# From sysexits.h, so that they seldom meet the exit code of the command that is run.
ENDING_CODES = {"denied": 77, "expired": 75, "cancelled": 76}
FAILURE_CODES = {Unreachable: 69, Refused: 78, SettingsError: 78}
SPEND_PATIENCE = 60.0  # a person's approval is worth waiting out a slow restart for


def ask(question: str, timeout: str | None, reason: str | None, env_file: Path | None) -> None:
    """Return on approval; otherwise say why and exit."""
    call = {"tool": "ask", "arguments": {"question": question}, "context": {"ask": True}}
    with _failures_exit():
        _approval(call, timeout, reason, env_file)
        ignore_stop()


def run(argv: Sequence[str], timeout: str | None, reason: str | None, env_file: Path | None) -> int:
    """Run the command on approval and return its exit code; otherwise say why and exit."""
    early_signals: list[int] = []
    with _failures_exit():
        approval = _approval(
            {"tool": "exec", "arguments": {"command": list(argv)}}, timeout, reason, env_file
        )
        on_stop(early_signals.append)
    try:
        child = subprocess.Popen(argv, env=child_environment(), close_fds=False)
    except OSError as error:
        code, note = launch_failure(argv[0], error), f"could not start: {error.strerror}"
    else:
        # A terminal sends Ctrl-C to the command itself, and many programs take a second one as "abort".
        from_keyboard = {signal.SIGINT} if _has_terminal() else set()
        on_stop(lambda number: None if number in from_keyboard else child.send_signal(number))
        for number in early_signals:
            child.send_signal(number)
        code = exit_code(child.wait())
        note = f"exit code {code}"
    try:
        raise_on_stop()
        approval.report(code == 0, note if code else None)
    except (ServerError, Interrupted) as error:
        say(f"nodgate: the outcome was not recorded. {error}")
    return code


def launch_failure(program: str, error: OSError) -> int:
    """Say why a program did not start, and give the shell's exit code for that."""
    say(f"nodgate: cannot run {program}: {error.strerror}.")
    return 127 if isinstance(error, FileNotFoundError) else 126


def exit_code(returncode: int) -> int:
    """As a shell gives it: 128 plus the number of a fatal signal."""
    return returncode if returncode >= 0 else 128 - returncode


def say(line: str) -> None:
    """One line on standard error. A note is another's text, so it may not drive the terminal."""
    plain = "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in line)
    with suppress(OSError):  # the terminal may have been closed
        print(plain, file=sys.stderr, flush=True)


@contextmanager
def _failures_exit() -> Iterator[None]:
    try:
        raise_on_stop()
        yield
    except Interrupted as stop:
        say(f"nodgate: {stop} Nothing was run.")
        sys.exit(stop.exit_code)
    except (Unreachable, Refused, SettingsError) as error:
        say(f"Error: {error}")
        sys.exit(FAILURE_CODES[type(error)])


def _approval(call: Json, timeout: str | None, reason: str | None, env_file: Path | None) -> ApprovalRequest:
    """A spent approval for the call."""
    context = {"cwd": _cwd(), **call.get("context", {}), **({} if _has_terminal() else {"unattended": True})}
    options = {key: value for key, value in (("timeout", timeout), ("agent_reasoning", reason)) if value}
    approval = ApprovalRequest(Client(*find_server(env_file)), {**call, "context": context, **options})
    approval.decide(_Progress(approval).show, persist=True)
    if approval.status == "approved":
        approval.spend(SPEND_PATIENCE)
    if approval.status != "approved" or approval.waited:
        say(approval.ending)
    if approval.status != "approved":
        sys.exit(ENDING_CODES[approval.status])
    return approval


class _Progress:
    """Says that we are waiting, and says more only when something changes: this often ends up in a log."""

    def __init__(self, approval: ApprovalRequest) -> None:
        self._ticket = approval
        self._shown = ""

    def show(self, outage: ServerError | None) -> None:
        if outage:
            line = "nodgate: the server is not answering; still waiting."
        else:
            span = _span(self._ticket.lifetime)
            line = f"nodgate: waiting for approval of {self._ticket.name}, for {span} at most."
        if line != self._shown:
            self._shown = line
            say(line)


def _span(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} seconds"


def _cwd() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise SettingsError("The current folder no longer exists. Change to one that does.") from None


def _has_terminal() -> bool:
    return any(os.isatty(stream) for stream in (0, 1, 2))
