"""`nodgate hook RUNTIME`: one tool call in, one answer out.

These runtimes run the tool when a hook crashes, hangs or exits 1. So every path here ends in an explicit
answer, in time and with exit code 0, the only one at which all of them read it.
"""

import gc
import io
import os
import re
import sys
import time
from pathlib import Path

from bot.agent.approval import ApprovalRequest
from bot.agent.client import TIMEOUT, Client, ServerError
from bot.agent.credentials import SettingsError, find_server
from bot.agent.hooks import cache
from bot.agent.hooks.formats import MARGIN, RUNTIMES, SHORTEST_TIMEOUT, Event, Runtime
from bot.agent.hooks.submission import submission_for
from bot.agent.interrupts import Interrupted, ignore_stop, raise_on_stop, within
from bot.agent.verbatim_json import Json, dumps, loads

INPUT_WAIT = 3.0  # seconds
POLL = 4  # seconds; short, so that a server that hangs is noticed within 15


def handles(argv: list[str]) -> bool:
    """Everything but the commands for people: a misspelt runtime, too, must end in a denial."""
    return argv[0] not in ("install", "uninstall") and not {"-h", "--help"} & set(argv)


def main(argv: list[str]) -> int:
    started, data, code = time.monotonic(), b"", 0
    try:
        try:
            raise_on_stop()
            data = _read_input()
            answer = dumps(_answer(argv, data, started))
        finally:
            ignore_stop()
    except BaseException as error:
        why = f"nodgate blocked this call, since it could not get it approved. {_explain(error)}"
        event = _event_to_deny(argv[0], data)
        answer = dumps(event.deny(why) if event else _denial_in_every_dialect(why))
        if not event:  # most runtimes also block at exit code 2, giving standard error as the reason
            print(why, file=sys.stderr)
            code = 2
    try:
        sys.stdout.buffer.write(answer + b"\n")
        sys.stdout.buffer.flush()
    except OSError:
        code = 2
    gc.freeze()  # spares the exit a last collection, which is a tenth of the hook's time
    return code


def _answer(argv: list[str], data: bytes, started: float) -> Json:
    runtime, timeout, env_file = _options(argv)
    try:
        payload = loads(data)
        if not isinstance(payload, dict):
            raise ValueError("it is not a JSON object")
        name = payload.get("hook_event_name", next(iter(runtime.events)))
        if name in runtime.foreign_events:
            return {}
        if name not in list(runtime.events):
            raise ValueError(f"its event is not {' or '.join(runtime.events)}")
        submission = submission_for(runtime, payload)
    except ValueError as error:
        raise SettingsError(f"The hook's input is not a {argv[0]} tool call: {error}.") from None

    event = runtime.events[name]
    approval = _ticket(Client(*find_server(env_file)), submission, event, started + timeout - MARGIN)
    if approval.status != "approved":
        return event.deny(approval.ending)
    if not event.is_prompt and any(other.is_prompt for other in runtime.events.values()):
        cache.leave(approval)
    if approval.deliberate:
        return event.allow(submission)
    return event.deny("nodgate: nobody approved this call.") if event.is_prompt else {}


def _ticket(client: Client, submission: Json, event: Event, deadline: float) -> ApprovalRequest:
    if not event.is_prompt:
        return _decided(client, submission, deadline)
    approval = cache.take(client, submission, TIMEOUT / 2) or _decided(client, submission, deadline)
    if approval.status != "approved" or approval.deliberate:
        return approval
    # Low risk is no licence to skip the runtime's prompt, and nobody may be at the desk: send it as a card.
    prompt = {
        "context": {**submission["context"], "ask": True},
        "agent_reasoning": "My own permission settings ask before this call.",
    }
    return _decided(client, submission | prompt, deadline)


def _decided(client: Client, submission: Json, deadline: float) -> ApprovalRequest:
    seconds = max(1, round(deadline - time.monotonic()))
    approval = ApprovalRequest(client, {**submission, "timeout": f"{seconds}s"})
    approval.decide(poll=POLL, limit=seconds + 1)
    # Nobody else holds an approval that came with the first answer, so it is spared a second exchange.
    if approval.status == "approved" and (approval.waited or approval.cause == "person"):
        approval.spend(min(TIMEOUT, deadline + MARGIN / 2 - time.monotonic()))
    return approval


def _options(argv: list[str]) -> tuple[Runtime, int, Path | None]:
    """By hand: importing a parser would cost more than the rest of the hook."""
    if argv[0] not in RUNTIMES:
        raise SettingsError(f"There is no runtime {argv[0]!r}. Choose from {', '.join(RUNTIMES)}.")
    runtime = RUNTIMES[argv[0]]
    options = {"--timeout": str(runtime.default_timeout), "--env-file": ""}
    words = iter(argv[1:])
    for word in words:
        name, joined, value = word.partition("=")
        value = value if joined else next(words, "")
        if name not in options or not value:
            raise SettingsError(
                f"The hook takes --timeout SECONDS and --env-file FILE, not {name!r} like this."
            )
        options[name] = value
    timeout = int(options["--timeout"]) if options["--timeout"].isdecimal() else 0
    if not SHORTEST_TIMEOUT <= timeout <= runtime.longest_timeout:
        raise SettingsError(
            f"The hook's --timeout is {SHORTEST_TIMEOUT} to {runtime.longest_timeout} seconds."
        )
    return runtime, timeout, Path(options["--env-file"]) if options["--env-file"] else None


def _read_input() -> bytes:
    if os.isatty(0):
        raise SettingsError("A hook reads a tool call from standard input. See `nodgate hook --help`.")
    try:  # unbuffered: a thread left waiting on sys.stdin would abort the interpreter's exit
        return within(INPUT_WAIT, io.FileIO(0, closefd=False).readall)
    except OSError as error:
        raise SettingsError(f"The hook's input did not arrive ({error}).") from None


def _event_to_deny(runtime_name: str, data: bytes) -> Event | None:
    """The dialect to deny in, even where the input does not parse or the hook names the wrong runtime."""
    named = re.search(rb'"hook_event_name"\s*:\s*"(\w+)"', data)
    events = {name: event for runtime in RUNTIMES.values() for name, event in runtime.events.items()}
    if named and named[1].decode() in events:
        return events[named[1].decode()]
    return next(iter(RUNTIMES[runtime_name].events.values())) if runtime_name in RUNTIMES else None


def _denial_in_every_dialect(why: str) -> Json:
    firsts = [next(iter(runtime.events.values())) for runtime in RUNTIMES.values()]
    return {key: value for event in firsts for key, value in event.deny(why).items()}


def _explain(error: BaseException) -> str:
    if isinstance(error, ServerError | SettingsError | Interrupted):
        return str(error)
    return f"The hook failed with {type(error).__name__}."  # its text might quote the call
