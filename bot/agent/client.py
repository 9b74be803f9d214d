"""JSON over HTTP to the nodgate server, on any route. It follows no redirect; threads may share it."""

import http.client
import os
import ssl
import time
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from bot.agent.credentials import is_loopback
from bot.agent.interrupts import within
from bot.agent.verbatim_json import Json, dig, dumps, loads

BODY_LIMIT = 4 * 2**20  # the server's
REPLY_LIMIT = 16 * BODY_LIMIT
TIMEOUT = 8.0  # seconds: enough for a restart, and short enough for a hook to deny within 15


class ServerError(Exception):
    """No usable answer. The message is a sentence for whoever is waiting."""


class Unreachable(ServerError):
    """The server is down or too slow, or what answers is not nodgate."""


class Refused(ServerError):
    def __init__(self, message: str, status: int, code: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


class Reply(NamedTuple):
    body: Json
    headers: http.client.HTTPMessage


class Client:
    def __init__(self, url: str, token: str) -> None:
        self.url = url
        self._token = token

    def send(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        *,
        key: str | None = None,
        patience: float = TIMEOUT,
    ) -> Reply:
        """Send until answered, for `patience` seconds at most. A POST needs a `key` or must be repeatable."""
        content = None if body is None else dumps(body)
        if content and len(content) > BODY_LIMIT:
            raise Refused("The call is larger than 4 MiB, nodgate's limit. Split it up.", 413, "too_large")
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        if key:
            headers["Idempotency-Key"] = key

        deadline, pause = time.monotonic() + patience, 0.05
        while True:
            pause = delay = min(pause * 2, 1.0)
            try:
                status, answer_headers, data = self._exchange(method, path, content, headers, deadline)
            except (OSError, http.client.IncompleteRead) as error:
                failure: ServerError = Unreachable(
                    f"Cannot reach nodgate at {self.url} ({error}). Is `nodgate serve` running?"
                )
            else:
                answer = _json_object(data)
                if status in (200, 201) and answer is not None:
                    return Reply(answer, answer_headers)
                failure = self._failure(status, answer)
                if status != 429 and status < 500:
                    raise failure
                if (asked := answer_headers.get("Retry-After", "")).isdecimal():
                    delay = max(delay, float(asked))
            if time.monotonic() + delay >= deadline:
                raise failure
            time.sleep(delay)

    def stranger(self, what: str) -> Unreachable:
        return Unreachable(f"{self.url} did not answer as nodgate does ({what}). Check NODGATE_URL.")

    def _failure(self, status: int, answer: Json | None) -> ServerError:
        message, code = dig(answer, "error", "message"), str(dig(answer, "error", "code"))
        if status < 400 or not isinstance(message, str):
            return self.stranger(f"HTTP {status}")
        message = message[:500].rstrip(".") + "."
        if status >= 500:
            return Unreachable(f"nodgate at {self.url} cannot answer now: {message}")
        if status == 401:
            message += " Set NODGATE_TOKEN to what `nodgate token agent NAME` prints."
        return Refused(f"nodgate refused: {message}", status, code)

    def _exchange(
        self, method: str, path: str, content: bytes | None, headers: dict[str, str], deadline: float
    ) -> tuple[int, http.client.HTTPMessage, bytes]:
        seconds = max(deadline - time.monotonic(), 0.1)

        def exchange() -> tuple[int, http.client.HTTPMessage, bytes]:
            connection = _connection(self.url, seconds)
            try:
                connection.request(method, urlsplit(self.url).path + path, content, headers)
                response = connection.getresponse()
                data = response.read(REPLY_LIMIT)
                if response.length and len(data) < REPLY_LIMIT:  # the server died in mid-sentence
                    raise http.client.IncompleteRead(b"")
                return response.status, response.headers, data
            finally:
                connection.close()

        try:
            return within(seconds, exchange)
        except ssl.SSLCertVerificationError as error:
            raise Unreachable(
                f"The certificate of {self.url} is not trusted ({error.verify_message}). "
                "Name your own authority's certificate in SSL_CERT_FILE."
            ) from None
        except (ConnectionError, http.client.IncompleteRead):
            raise
        except (http.client.HTTPException, ValueError):
            raise self.stranger("not HTTP") from None


def new_key() -> str:
    return os.urandom(16).hex()


def _json_object(data: bytes) -> Json | None:
    try:
        value = loads(data)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def _connection(url: str, timeout: float) -> http.client.HTTPConnection:
    server = urlsplit(url)
    if server.scheme == "http":  # never by proxy, which would see the token
        return http.client.HTTPConnection(server.netloc, timeout=timeout)
    address = None if is_loopback(url) else _https_proxy(server.netloc)
    if not address:
        return http.client.HTTPSConnection(server.netloc, timeout=timeout, context=_tls())

    from base64 import b64encode

    proxy = urlsplit(address if "//" in address else f"//{address}")
    login = b64encode(unquote(f"{proxy.username}:{proxy.password or ''}").encode()).decode()
    tunnel = http.client.HTTPSConnection(
        proxy.hostname or "", proxy.port or 80, timeout=timeout, context=_tls()
    )
    tunnel.set_tunnel(
        server.netloc, headers={"Proxy-Authorization": f"Basic {login}"} if proxy.username else {}
    )
    return tunnel


def _https_proxy(host: str) -> str | None:
    from urllib.request import getproxies, proxy_bypass

    return None if proxy_bypass(host) else getproxies().get("https")


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
