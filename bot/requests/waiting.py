"""The long poll: sleeps until the commit that ends a request."""

import asyncio
from contextlib import suppress

from bot.app import App
from bot.requests import heartbeat
from bot.requests.agent_actions import own_request
from bot.requests.redaction import original_text
from storage.engine.transaction import Transaction
from storage.models import Request, Token


async def wait_for_end(app: App, token: Token, request_id: str, seconds: float) -> tuple[Request, str]:
    """The request and its submission, once it has ended, the time is up or the server is stopping."""
    changed = asyncio.Event()
    waiting = seconds > 0

    def look(tx: Transaction) -> tuple[Request, str] | None:
        request = own_request(tx, app, token, request_id)
        heartbeat.note_poll(app, request)
        if request.status == "pending" and waiting and app.db.serving:
            return None
        return request, original_text(tx, app, request)

    until = asyncio.get_running_loop().time() + seconds
    # Watch first and look second, or a decision between the two would be missed.
    with (
        app.db.signals.watch("request", lambda _: changed.set(), request_id),
        app.db.signals.watch("tokens", lambda _: changed.set(), token.id),
    ):
        while not (found := await app.db.read_on_loop(look)):
            with suppress(TimeoutError):
                async with asyncio.timeout_at(until):
                    await changed.wait()
            waiting = changed.is_set()
            changed.clear()
    return found
