"""The browser inbox."""

import asyncio
from collections.abc import AsyncIterator

from aiohttp import web

from bot.access.sign_in import end_sessions_of_leavers
from bot.app import App
from bot.web import activity, admin, agents, assets, history, live, login, pending, timeline
from bot.web.middleware import missing_pages
from bot.web.request_context import APP


def install(http: web.Application, app: App) -> None:
    async def follow_config(_: web.Application) -> AsyncIterator[None]:
        task = asyncio.create_task(app.db.signals.follow(["config"], lambda: end_sessions_of_leavers(app)))
        yield
        task.cancel()

    http[APP] = app
    for module in (login, pending, live, history, timeline, activity, agents, admin, assets):
        http.add_routes(module.routes)
    http.middlewares.append(missing_pages)
    http.cleanup_ctx.append(follow_config)
