"""One signed POST, by Standard Webhooks."""

import errno
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

import aiohttp
import standardwebhooks
from yarl import URL

from adapters.network import tls_context
from bot.delivery.webhooks import url_guard
from bot.delivery.webhooks.url_guard import Networks

ATTEMPT_TIME = 10
PER_HOST = 64  # connections, across instances
_BARRED = errno.ENOPROTOOPT  # no connection fails with this by itself, and only the number survives aiohttp


class Destination(NamedTuple):
    url: str
    secret: str
    allowed: Networks | None = None  # the networks allowed beside public HTTPS; None for the operator's own


class NotReached(Exception):
    """Says why, and names only the host: the rest of the address may hold a secret."""


class Barred(NotReached):
    """The address is not one that we may send to."""


class Poster:
    def __init__(self) -> None:
        # One pool for each rule, so that no connection is used under a rule that did not admit it.
        self._pools: dict[tuple[Networks | None, bool], aiohttp.ClientSession] = {}

    @asynccontextmanager
    async def post(
        self, to: Destination, event_id: str, body: bytes
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        if to.allowed is not None and (problem := url_guard.problem_with(to.url, to.allowed)):
            raise Barred(problem)
        now = datetime.now(UTC)  # the receiver compares it with its own clock
        headers = {
            "content-type": "application/json",
            "webhook-id": event_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": standardwebhooks.Webhook(to.secret).sign(event_id, now, body.decode()),
        }
        try:
            url = URL(to.url)
            pool = self._pool(to.allowed, url.scheme == "https")
            async with pool.post(url, data=body, headers=headers, allow_redirects=False) as response:
                yield response
        except TimeoutError:
            raise NotReached(f"{host_of(to.url)} did not answer in {ATTEMPT_TIME} s.") from None
        except (aiohttp.ClientError, ValueError) as error:
            if isinstance(error, OSError) and error.errno == _BARRED:
                raise Barred(url_guard.RULE) from None
            raise NotReached(_cause(error).format(host=host_of(to.url))) from None

    async def close(self) -> None:
        for pool in self._pools.values():
            await pool.close()

    def _pool(self, allowed: Networks | None, secure: bool) -> aiohttp.ClientSession:
        if (allowed, secure) not in self._pools:
            connector = (
                aiohttp.TCPConnector(limit=0, ssl=tls_context())
                if allowed is None
                else aiohttp.TCPConnector(
                    limit=0,
                    ssl=tls_context(),
                    limit_per_host=PER_HOST,
                    socket_factory=partial(_socket, allowed, secure),
                )
            )
            self._pools[allowed, secure] = aiohttp.ClientSession(
                connector=connector,
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(total=ATTEMPT_TIME, ceil_threshold=2 * ATTEMPT_TIME),
            )
        return self._pools[allowed, secure]


def host_of(url: str) -> str:
    try:
        return URL(url).host_port_subcomponent or "The receiver"
    except ValueError:
        return "The receiver"


def _cause(error: Exception) -> str:
    match error:
        case aiohttp.ClientConnectorDNSError():
            return "The name {host} could not be resolved."
        case aiohttp.ClientConnectorCertificateError():
            return "The certificate of {host} is not trusted."
        case aiohttp.ClientSSLError():
            return "No secure connection to {host} could be made. Does it serve HTTPS?"
        case OSError(errno=errno.ECONNREFUSED):
            return "{host} refused the connection."
        case aiohttp.ClientConnectorError():
            return "{host} could not be reached."
        case aiohttp.ClientConnectionError():
            return "{host} closed the connection without answering."
        case ValueError():
            return "The receiver's address is not valid."
        case _:
            return "{host} did not answer in HTTP."


def _socket(allowed: Networks, secure: bool, info: aiohttp.AddrInfoType) -> socket.socket:
    """Sees the very address that will be dialled, so a name cannot pass as one and lead to another."""
    family, kind, protocol, _, address = info
    if not url_guard.may_connect(address[0], allowed, secure=secure):
        raise OSError(_BARRED, url_guard.RULE)
    return socket.socket(family, kind, protocol)
