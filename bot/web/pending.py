"""What is waiting, and a person's answer to it."""

from typing import Any

from aiohttp import web

from bot.errors import ClientError
from bot.presentation.actions import response_for
from bot.presentation.toasts import answer
from bot.requests.voting import MAX_NOTE_LENGTH, Response, respond
from bot.web.cards import NUMBER, card_of, seen_request, state_of
from bot.web.layout import page, waiting
from bot.web.middleware import signed_in
from bot.web.rendering import render
from bot.web.request_context import Visit
from storage.engine.transaction import Transaction

SHOWN = 20

routes = web.RouteTableDef()


@routes.get("/")
@signed_in
async def pending(visit: Visit) -> web.Response:
    """The newest, with the oldest of them on top, so that an arrival moves nothing."""

    def load(tx: Transaction) -> dict[str, Any]:
        newest, _, more = waiting(tx, visit)
        cards = [card_of(tx, visit, request, in_list=True) for request in reversed(newest[:SHOWN])]
        return {"cards": cards, "more": more or len(newest) > SHOWN}

    return await page(visit, "pending.html", load)


@routes.post(f"/requests/{NUMBER}/decision")
@signed_in
async def decision(visit: Visit) -> web.Response:
    app, fields = visit.app, visit.fields
    request = await app.db.read_on_loop(lambda tx: seen_request(tx, visit))
    for name in ("action", "digest"):
        if name not in fields:
            raise visit.bad(name)
    if len(fields.get("note", "")) > MAX_NOTE_LENGTH:
        raise visit.bad("note")
    response = Response(visit.actor, "", fields.get("note"), fields["digest"])
    try:
        counted = await respond(app, request.number, response_for(request, fields["action"], response))
    except ClientError as refusal:
        raise ClientError(refusal.kind, refusal.code, answer(visit._, app, refusal).text) from None
    if visit.http.headers.get("Accept") != "application/json":
        return visit.redirect(f"/requests/{request.number}")
    state = render(visit, "state.html", state=state_of(visit, counted.request))
    return web.json_response({"status": counted.request.status, "state": state})
