"""The browser inbox."""

from aiohttp import web

from bot.app import App
from bot.web import activity, admin, agents, assets, history, live, login, pending, timeline
from bot.web.middleware import missing_pages
from bot.web.request_context import APP


def install(http: web.Application, app: App) -> None:
    http[APP] = app
    for module in (login, pending, live, history, timeline, activity, agents, admin, assets):
        http.add_routes(module.routes)
    http.middlewares.append(missing_pages)
