"""Declared look-ups: which there are, and calling one."""

from typing import Any

from aiohttp import web
from msgspec import Struct

from bot.api.flows import as_agent
from bot.api.http import path_part, reply
from bot.app import App
from bot.exact_json import storable
from bot.flows.forms import FormField, described
from bot.flows.runs import Caller
from bot.logs import request_id
from bot.lookups import calls
from bot.lookups.upstream import UpstreamError
from storage.models import Token

# Not 502, since clients try a 5xx again by themselves, and each try would reach the outside system.
FAILED_DEPENDENCY = 424

routes = web.RouteTableDef()


class LookupForm(Struct):
    """All that an agent learns of a look-up. Its address and its secret are no part of that."""

    name: str
    description: str | None
    params: dict[str, FormField]


class LookupForms(Struct):
    data: list[LookupForm]
    caller: Caller


class LookupAnswer(Struct):
    data: Any
    caller: Caller


@routes.get("/v1/lookups")
@as_agent
async def list_lookups(http: web.Request, app: App, token: Token) -> web.Response:
    """Lists the look-ups that the agent may call, with their parameters."""
    offered = app.config.lookups_of(token.subject).values()
    forms = [LookupForm(it.name, it.description, described(it.params)) for it in offered]
    return reply(LookupForms(forms, Caller.of(token)))


@routes.get("/v1/lookups/{name}", allow_head=False)
@as_agent
async def call_lookup(http: web.Request, app: App, token: Token) -> web.Response:
    """Reads from an outside system. The query holds the look-up's parameters; a list's is repeated."""
    given = {
        storable(name): list(map(storable, http.query.getall(name))) for name in dict.fromkeys(http.query)
    }
    try:
        return reply(
            LookupAnswer(await calls.call(app, token, path_part(http, "name"), given), Caller.of(token))
        )
    except UpstreamError as failure:
        error = {
            "type": "dependency",
            "code": failure.code,
            "message": str(failure),
            "request_id": request_id.get(),
        }
        upstream = {"upstream": {"status": failure.status, "body": failure.body}} if failure.status else {}
        status = 404 if failure.status == 404 else FAILED_DEPENDENCY
        return reply({"error": error | upstream, "caller": Caller.of(token)}, status)
