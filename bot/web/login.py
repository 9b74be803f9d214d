"""Signing in and out."""

from aiohttp import web

from bot.access import sign_in, tokens
from bot.web.middleware import public, set_cookie, signed_in
from bot.web.rendering import html, render
from bot.web.request_context import Visit

routes = web.RouteTableDef()


@routes.get("/login/{token}")
@public
async def offer(visit: Visit) -> web.Response:
    """Spends nothing, since chats fetch a link to draw its preview."""
    token = await tokens.authenticate(visit.app, visit.http.match_info["token"], "login")
    return html(render(visit, "login.html", person=token.subject))


@routes.post("/login/{token}")
@public
async def enter(visit: Visit) -> web.Response:
    link_token, browser_key = visit.http.match_info["token"], visit.fields.get("browser")
    session = await sign_in.start_session(visit.app, link_token, browser_key)
    response = visit.redirect("/")
    set_cookie(visit, response, visit.session_cookie, session, sign_in.SESSION_TTL)
    return response


@routes.post("/logout")
@signed_in
async def leave(visit: Visit) -> web.Response:
    await visit.app.db.write(lambda tx: tokens.revoke(tx, visit.session, visit.person))
    response = visit.redirect("/login")
    set_cookie(visit, response, visit.session_cookie, "", 0)
    return response


@routes.get("/login")
@public
async def explain(visit: Visit) -> web.Response:
    return html(render(visit, "signed_out.html"))
