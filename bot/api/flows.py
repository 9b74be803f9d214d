"""Declared flows: their forms, and running or withdrawing one in two steps."""

from collections.abc import Awaitable, Callable
from functools import wraps
from typing import get_args

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from msgspec import Struct
from msgspec.structs import asdict

from bot import exact_json
from bot.api.http import body, caller, error_reply, path_part, query, reply
from bot.app import App
from bot.config.model import RiskName
from bot.errors import invalid
from bot.flows import runs
from bot.flows.forms import Form, form_of
from bot.flows.runs import Caller, Confirmation, RunInput
from bot.logs import request_id
from bot.presentation.language import translator
from storage.models import Status, Token

MAX_NAMES = 20

routes = web.RouteTableDef()


class OneForm(Form):
    caller: Caller


class Forms(Struct):
    items: list[Form]
    not_found: list[str]
    caller: Caller


class Values(Struct):
    statuses: tuple[Status, ...]
    risks: tuple[RiskName, ...]
    caller: Caller


def as_agent(handler: Callable[[web.Request, App, Token], Awaitable[web.Response]]) -> Handler:
    """Checks the token. Once that is known, errors name the caller too."""

    @wraps(handler)
    async def handle(http: web.Request) -> web.Response:
        app, token = await caller(http, "agent")
        try:
            return await handler(http, app, token)
        except Exception as error:
            failed = error_reply(http, error, request_id.get() or "")
            answer = msgspec.json.decode(failed.text or "") | {"caller": Caller.of(token)}
            failed.body = msgspec.json.encode(answer)
            return failed

    return handle


@routes.get("/v1/flows")
@as_agent
async def list_flows(http: web.Request, app: App, token: Token) -> web.Response:
    """Lists the flows that the agent may run, with their fields; or up to 20 of them by name."""
    offered = app.config.flows_of(token.subject)
    names = list(dict.fromkeys(query(http, "names").get("names", "").replace(",", " ").split()))
    if len(names) > MAX_NAMES:
        raise invalid(f"`names` takes up to {MAX_NAMES} flows, with commas between.", "invalid_filter")
    items = [form_of(offered[name]) for name in names or offered if name in offered]
    not_found = [app.masker.text(name) for name in names if name not in offered]
    return reply(Forms(items, not_found, Caller.of(token)))


@routes.get("/v1/flows/{name}")
@as_agent
async def get_flow(http: web.Request, app: App, token: Token) -> web.Response:
    """Gives one flow and its fields."""
    form = form_of(runs.named(app, token, path_part(http, "name")))
    return reply(OneForm(**asdict(form), caller=Caller.of(token)))


@routes.post("/v1/flows/{name}/runs")
@as_agent
async def run_flow(http: web.Request, app: App, token: Token) -> web.Response:
    """Checks a filled form and changes nothing. With the `confirm_text` from that call, submits it."""
    given = await body(http, RunInput, exact_json.MAX_BYTES)
    flow = runs.named(app, token, path_part(http, "name"))
    answer, new = await runs.run(app, token, flow, given, translator(app.config.language))
    return reply(answer, 201 if new else 200)


@routes.post("/v1/requests/{id}/withdraw")
@as_agent
async def withdraw_run(http: web.Request, app: App, token: Token) -> web.Response:
    """Says what withdrawing a run would mean. With the `confirm_text` from that call, withdraws it."""
    given = await body(http, Confirmation, default=b"{}")
    return reply(
        await runs.withdraw(app, token, path_part(http, "id"), given, translator(app.config.language))
    )


@routes.get("/v1/values")
@as_agent
async def valid_values(http: web.Request, app: App, token: Token) -> web.Response:
    """Lists the statuses and risks that a request can have."""
    return reply(Values(get_args(Status), get_args(RiskName), Caller.of(token)))
