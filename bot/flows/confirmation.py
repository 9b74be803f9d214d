"""Doing something in two steps. The first stores nothing: its `confirm_text` carries all the proof."""

import hmac
import re
import secrets
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from bot import exact_json
from bot.app import App
from bot.config.model import DAY
from bot.errors import invalid
from storage.models import Request, Token

# No longer than an Idempotency-Key is kept, or an old confirmation could be acted on a second time.
TTL = 7 * DAY

_TEXT = re.compile(r"confirm-([0-9a-f]{10})([0-9a-f]{16})-[0-9a-f]{32}")


class Done(NamedTuple):
    request: Request
    new: bool


class Step(NamedTuple):
    confirm_text: str
    done: Done | None  # None after the first step


async def in_two_steps(
    app: App,
    token: Token,
    subject: Any,
    confirm_text: str | None,
    act: Callable[[str], Awaitable[Done]],
) -> Step:
    """Acts only on a `confirm_text` that was given to this caller for exactly this subject.

    `act` gets a key that is the same for every repeat of one confirmation, and new for each first step.
    """

    def signed(issued: str, key: str) -> str:
        message = exact_json.canonical([token.subject, token.instance, token.person, subject, issued, key])
        proof = hmac.digest(hmac.digest(app.salt, b"confirmation", "sha256"), message, "sha256")
        return f"confirm-{issued}{key}-{proof[:16].hex()}"

    if not confirm_text:
        return Step(signed(f"{int(app.clock.now()):010x}", secrets.token_hex(8)), None)
    again = (
        "This call did nothing. If an earlier one went through, use that run; else start again without it."
    )
    given = _TEXT.fullmatch(confirm_text.strip())
    if not given or not hmac.compare_digest(given[0], signed(given[1], given[2])):
        problem = (
            "`confirm_text` was not given to this caller for exactly this input, or the flow has changed."
        )
        raise invalid(f"{problem} {again}", "confirmation_mismatch")
    if app.clock.now() >= int(given[1], 16) + TTL:
        raise invalid(f"`confirm_text` is more than seven days old. {again}", "confirmation_expired")
    return Step(given[0], await act(given[2]))
