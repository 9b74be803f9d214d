"""JSON over HTTP to the nodgate server, on any route. It follows no redirect; threads may share it."""

import os
import time

from bot.agent import wire
from bot.agent.interrupts import within
from bot.agent.verbatim_json import Json, dig, dumps, loads

BODY_LIMIT = 4 * 2**20  # the server's
TIMEOUT = 8.0  # seconds: enough for a restart, and short enough for a hook to deny within 15


class ServerError(Exception):
    """No usable answer. The message is a sentence for whoever is waiting."""


class Unreachable(ServerError):
    """The server is down or too slow, or what answers is not nodgate."""


class Refused(ServerError):
    def __init__(self, message: str, status: int, code: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


class Reply:
    def __init__(self, body: Json, headers: dict[str, str]) -> None:
        self.body, self.headers = body, headers  # the names are in lower case


class Client:
    def __init__(self, url: str, token: str) -> None:
        self.url = url
        self.token = token

    def send(
        self,
        method: str,
        path: str,
        body: Json | None = None,
        *,
        key: str | None = None,
        timeout: float = TIMEOUT,
        retry_for: float = float("inf"),
    ) -> Reply:
        """Send until answered, for `timeout` seconds at most. A POST needs a `key` or must be repeatable.

        No new attempt starts after `retry_for` seconds, so a slow server can be given longer than a dead one.
        """
        content = None if body is None else dumps(body)
        if content and len(content) > BODY_LIMIT:
            raise Refused("The call is larger than 4 MiB, nodgate's limit. Split it up.", 413, "too_large")
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        if key:
            headers["Idempotency-Key"] = key

        deadline, pause = time.monotonic() + timeout, 0.05
        last_attempt = deadline - max(timeout - retry_for, 0)
        while True:
            pause = delay = min(pause * 2, 1.0)
            try:
                status, answer_headers, data = self._exchange(method, path, content, headers, deadline)
            except OSError as error:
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
                if (asked := answer_headers.get("retry-after", "")).isdecimal():
                    delay = max(delay, float(asked))
            if time.monotonic() + delay >= last_attempt:
                raise failure
            time.sleep(delay)

    def bad_answer(self, what: str) -> Unreachable:
        return Unreachable(f"{self.url} did not answer as nodgate does ({what}). Check NODGATE_URL.")

    def _failure(self, status: int, answer: Json | None) -> ServerError:
        message, code = dig(answer, "error", "message"), str(dig(answer, "error", "code"))
        if status < 400 or not isinstance(message, str):
            return self.bad_answer(f"HTTP {status}")
        message = message[:500].rstrip(".") + "."
        if status >= 500:
            return Unreachable(f"nodgate at {self.url} cannot answer now: {message}")
        if status == 401:
            message += " Set NODGATE_TOKEN to what `nodgate token agent NAME` prints."
        return Refused(f"nodgate refused: {message}", status, code)

    def _exchange(
        self, method: str, path: str, content: bytes | None, headers: dict[str, str], deadline: float
    ) -> tuple[int, dict[str, str], bytes]:
        seconds = max(deadline - time.monotonic(), 0.1)
        try:
            return within(seconds, lambda: wire.exchange(self.url, method, path, headers, content, seconds))
        except wire.Untrusted as error:
            raise Unreachable(
                f"The certificate of {self.url} is not trusted ({error}). "
                "Name your own authority's certificate in SSL_CERT_FILE."
            ) from None
        except ValueError:
            raise self.bad_answer("not HTTP") from None


def new_key() -> str:
    return os.urandom(16).hex()


def _json_object(data: bytes) -> Json | None:
    try:
        value = loads(data)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None
