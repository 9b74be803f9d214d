"""What every route shares: the caller, the body, and the protocol's form of errors."""

import asyncio
import logging
import math
import re
import uuid
from collections.abc import Mapping
from typing import Any, TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler

from bot import exact_json, http_limits
from bot.access import tokens
from bot.app import App
from bot.durations import seconds_in
from bot.errors import ClientError, invalid
from bot.http_limits import CALLER, make_room, recognise
from bot.logs import request_id
from bot.requests.submission import shaped
from storage.errors import Unavailable, VaultError
from storage.models import Token, TokenKind

log = logging.getLogger(__name__)

T = TypeVar("T")

APP = web.AppKey("app", App)
SMALL_BODY = 64 * 1024
MAX_WAIT = 30


async def caller(request: web.Request, *kinds: TokenKind) -> tuple[App, Token]:
    scheme, _, text = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise ClientError(
            "authentication",
            "missing_token",
            "Send a token in the Authorization header, after the word Bearer. `nodgate token` issues one.",
        )
    app = request.app[APP]
    token = await tokens.authenticate(app, text.strip(), *kinds)
    recognise(request, token.subject)
    return app, token


async def content(request: web.Request, most: int = exact_json.MAX_BYTES) -> bytes:
    size = f"{most // http_limits.MIB} MiB" if most >= http_limits.MIB else f"{most // 1024} KiB"
    too_large = f"The body is larger than {size}.", "body_too_large"
    declared = None if "Content-Encoding" in request.headers else request.content_length
    if (declared or 0) > most:
        raise invalid(*too_large)
    received = bytearray()
    try:
        if declared and declared <= http_limits.UNCOUNTED_BYTES and request.content.is_eof():
            return request.content.read_nowait()  # it came with the headers, as most do
        async with asyncio.timeout(http_limits.BODY_TIMEOUT):
            make_room(request, declared or 0)
            async for chunk in request.content.iter_any():
                received += chunk
                if len(received) > most:
                    raise invalid(*too_large)
                if len(received) > http_limits.UNCOUNTED_BYTES:
                    make_room(request, declared or most)
    except TimeoutError:
        raise invalid(f"The body did not arrive in {http_limits.BODY_TIMEOUT} s.", "body_too_slow") from None
    except (web.RequestPayloadError, ConnectionError):
        raise invalid("The body could not be read.") from None
    return bytes(received)


async def body(request: web.Request, shape: type[T], most: int = SMALL_BODY, default: bytes = b"") -> T:
    given = await content(request, most) or default
    return await request.app[APP].large_calls.judge(
        request[CALLER], len(given), lambda: shaped(exact_json.parse(exact_json.decode(given)), shape)
    )


def query(request: web.Request, *known: str) -> Mapping[str, str]:
    """The parameters that have a value. One that we would ignore is an error, since it may be a typo."""
    for name, value in request.query.items():
        if name not in known or len(request.query.getall(name)) > 1:
            raise invalid(f"The parameters here are {', '.join(known)}, each at most once.")
        if value != exact_json.storable(value):
            raise invalid(f"`{name}` is not text.")
    return {name: value for name, value in request.query.items() if value}


def path_part(request: web.Request, name: str) -> str:
    return exact_json.storable(request.match_info[name])


def idempotency_key(request: web.Request) -> str | None:
    key = request.headers.get("Idempotency-Key")
    if key and (len(key) > 512 or not key.isprintable()):
        raise invalid("An Idempotency-Key has at most 512 printable characters.")
    return key or None


def wait_seconds(request: web.Request) -> float:
    """How long a long poll may be held."""
    match = re.fullmatch(r"([0-9]{1,9})([smh]?)", request.query.get("wait") or "0")
    if match is None:
        raise invalid('Write `wait` like "25s".')
    return min(seconds_in(match[1] + (match[2] or "s")) or 0, MAX_WAIT)


def reply(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> web.Response:
    payload = value if isinstance(value, bytes) else exact_json.encode(value)
    return web.Response(body=payload, status=status, headers=headers, content_type="application/json")


@web.middleware
async def answer_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    own_id = str(uuid.uuid4())
    request_id.set(own_id)
    try:
        response = await handler(request)
        if request.method == "GET":  # the others have made room before they changed anything
            make_room(request, http_limits.size_of(response))
    except Exception as error:
        if isinstance(error, web.HTTPException) and error.status < 400:
            raise
        response = error_reply(request, error, own_id)
    if not response.prepared:
        response.headers["X-Request-ID"] = own_id
    log.debug("%s %s answered %s", request.method, request.match_info.route.resource, response.status)
    return response


def error_reply(request: web.Request, error: Exception, own_id: str) -> web.Response:
    headers = {}
    kind: str
    match error:
        case ClientError():
            status, kind, code, message = error.status, error.kind, error.code, str(error)
            if error.retry_after is not None:
                headers["Retry-After"] = str(max(math.ceil(error.retry_after), 1))
            if status == 401:
                headers["WWW-Authenticate"] = "Bearer"
        case http_limits.Overloaded():
            status, kind, code, message = 503, "dependency", "unavailable", str(error)
            headers["Retry-After"] = "1"
        case Unavailable():
            status, kind, code, message = 503, "dependency", "unavailable", "The server cannot store it now."
            headers["Retry-After"] = "1"
            log.warning("%s", error)
        case VaultError():
            status, kind, code = 503, "dependency", "vault_locked"
            message, headers["Retry-After"] = (
                "This needs the vault, which is locked. See `nodgate status`.",
                "5",
            )
        case web.HTTPException():
            status, message = error.status, error.reason
            kind, code = (
                "not_found" if status == 404 else "invalid_request",
                message.lower().replace(" ", "_"),
            )
            headers = {name: value for name, value in error.headers.items() if name == "Allow"}
        case _:
            status, kind, code, message = 500, "internal", "internal", "The server failed. Its log says why."
            log.error("A request failed.", exc_info=error)
    message = request.app[APP].masker.text(message)
    return reply(
        {"error": {"type": kind, "code": code, "message": message, "request_id": own_id}}, status, headers
    )
