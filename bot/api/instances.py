"""The Agent Approval Protocol's provisioning routes."""

from functools import partial

from aiohttp import web

from bot.api.http import body, caller, idempotency_key, path_part, reply
from bot.delivery.webhooks.verification import verify
from bot.instances import provisioning, registry
from bot.instances.registry import InstanceInput

routes = web.RouteTableDef()


@routes.post("/v1/instances")
async def create_instance(http: web.Request) -> web.Response:
    """Makes an instance of the provisioner's agent, and its token. A receiver is verified first."""
    app, token = await caller(http, "provisioner")
    given = await body(http, InstanceInput)
    answer = await provisioning.create(app, token, given, idempotency_key(http), partial(verify, app))
    return reply(answer.json, 201 if answer.new else 200, {"Cache-Control": "no-store"})


@routes.get("/v1/instances/{id}")
async def get_instance(http: web.Request) -> web.Response:
    """Gives an instance, without its token or signing secret."""
    app, token = await caller(http, "provisioner")
    return reply(await app.db.read_on_loop(lambda tx: registry.show(tx, app, token, path_part(http, "id"))))


@routes.patch("/v1/instances/{id}")
async def update_instance(http: web.Request) -> web.Response:
    """Renames an instance, or replaces its receiver. A null `delivery` removes it."""
    app, token = await caller(http, "provisioner")
    given = await body(http, InstanceInput)
    answer = await provisioning.update(
        app, token, path_part(http, "id"), given, idempotency_key(http), partial(verify, app)
    )
    return reply(answer.json)


@routes.delete("/v1/instances/{id}")
async def delete_instance(http: web.Request) -> web.Response:
    """Revokes an instance's token, cancels its pending requests and stops its webhooks."""
    app, token = await caller(http, "provisioner")
    await app.db.write(lambda tx: registry.delete(tx, app, token, path_part(http, "id")))
    return web.Response(status=204)
