"""For load balancers and supervisors."""

from aiohttp import web

from bot.api.http import APP, reply
from storage import audit

routes = web.RouteTableDef()


@routes.get("/healthz")
async def alive(http: web.Request) -> web.Response:
    """Answers while the process runs."""
    return reply({"status": "ok"})


@routes.get("/readyz")
async def ready(http: web.Request) -> web.Response:
    """Answers 200 while the database can be read."""
    await http.app[APP].db.read(audit.head)
    return reply({"status": "ok"})
