"""Calls the homeserver, with requests that matrix-nio builds.

The library's own client is not used: it retries without end, sleeps through rate limits, and keeps every
room's state in memory.
"""

import json
import re
from typing import Any

import aiohttp
from yarl import URL

from adapters import network
from adapters.interface import DeliveryError
from adapters.matrix.content import Json

NO_TOKEN = ""  # the library would put the token in the address, where logs keep it
TIMEOUT = 20
ADVICE = {
    "M_FORBIDDEN": "Check the id, invite the bot to the room, and let it post there.",
    "M_NOT_FOUND": "Check the id.",
    "M_TOO_LARGE": "It is more than the homeserver accepts.",
    "M_UNRECOGNIZED": "Check that NODGATE_MATRIX_API_URL is the homeserver's address.",
}


class Refused(DeliveryError):
    """The homeserver understood the call, and will not do it."""

    def __init__(self, status: int, code: str) -> None:
        problem = f"Matrix refused ({status} {code}). {ADVICE.get(code, '')}"
        super().__init__(problem.strip(), permanent=True)
        self.status = status


class Client:
    def __init__(self, token: str, url: str) -> None:
        self._token = token
        self._url = str(URL(url)).rstrip("/")
        self._session: aiohttp.ClientSession | None = None

    async def call(
        self,
        method: str,
        path: str,
        body: str | bytes | None = None,
        *,
        media_type: str = "application/json",
        timeout: float = TIMEOUT,
    ) -> Any:
        try:
            self._session = self._session or network.open_session(self._url)
            async with self._session.request(
                method,
                URL(self._url + path, encoded=True).without_query_params("access_token"),
                data=body,
                headers={"Authorization": f"Bearer {self._token}", "Content-Type": media_type},
                timeout=aiohttp.ClientTimeout(timeout),
                allow_redirects=False,
            ) as response:
                text = await response.read()
        except Exception as error:
            failure = network.unreachable("Matrix", self._url, error)
        else:
            answer = _parsed(text)
            if response.status == 200 and answer is not None:
                return answer
            failure = _explain(response, answer if isinstance(answer, dict) else {})
        raise failure  # out here, so that the library's error, which holds the token, is not chained to it

    async def find(self, method: str, path: str) -> Any:
        """None for what does not exist."""
        try:
            return await self.call(method, path)
        except Refused as refusal:
            if refusal.status != 404:
                raise
        return None

    async def close(self) -> None:
        if self._session:
            await self._session.close()


def strange_answer(status: int) -> DeliveryError:
    return DeliveryError(f"The answer did not look like Matrix's ({status}). {ADVICE['M_UNRECOGNIZED']}")


def _parsed(text: bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _explain(response: aiohttp.ClientResponse, body: Json) -> DeliveryError:
    status, code = response.status, str(body.get("errcode"))
    if status == 429:
        header, milliseconds = response.headers.get("Retry-After", ""), body.get("retry_after_ms")
        wait = (
            milliseconds / 1000 if isinstance(milliseconds, int) else int(header) if header.isdecimal() else 5
        )
        return DeliveryError(f"Matrix asks us to wait {wait:g} s (429).", retry_after=wait)
    if status >= 500:
        return DeliveryError(f"The Matrix homeserver failed ({status}).")
    if not re.fullmatch(r"[A-Z_.]{1,60}", code):  # anything else might echo the request, and so the token
        return strange_answer(status)
    if status == 401:
        return DeliveryError(
            f"The homeserver does not accept the access token ({code}). Log in as the bot again and run: "
            "nodgate vault set MATRIX_ACCESS_TOKEN",
            permanent=True,
        )
    return Refused(status, code)
