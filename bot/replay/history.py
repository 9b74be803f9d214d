"""Reads the calls that this home has stored."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from bot import exact_json
from bot.app import App
from bot.replay.past import PastCall
from bot.requests.submission import call_of
from storage.errors import VaultError
from storage.reports import replay
from storage.reports.replay import Stored

_CALLS = ("approval", "plan", "flow_run")  # other kinds of request run nothing


def read_history(app: App, since: float, skipped: Counter[str]) -> Iterator[PastCall]:
    """Oldest first. Each batch has its own transaction, so a running server is not held up."""
    last = 0
    while batch := app.db.read_now(partial(replay.after, number=last, since=since)):
        last = batch[-1].request.number
        yield from past_calls(app, batch, skipped)


def past_calls(app: App, found: Iterable[Stored], skipped: Counter[str]) -> Iterator[PastCall]:
    for request, text, sealed in found:
        if request.kind not in _CALLS:
            continue
        if text is None:
            skipped["calls that have been erased"] += 1
            continue
        try:
            text = app.vault.ring.unseal(sealed, request.id).decode() if sealed else text
        except VaultError:
            skipped["calls that hold a secret, while the vault is locked"] += 1
            continue
        yield PastCall(
            request.agent,
            call_of(exact_json.parse(text)),
            request.created_at,
            f"#{request.number}",
            request.status,
            request.asked,
            "" if request.asked else request.cause,
            request.kind,
            request.terms.summary,
        )
