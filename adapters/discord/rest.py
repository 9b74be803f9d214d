"""HTTP for discord.py. Its own client retries, sleeps out rate limits and has one address per process."""

import asyncio
import json
import time
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any

import aiohttp
import discord
from discord.gateway import DiscordWebSocket
from discord.http import HTTPClient, Route

from adapters import network

TIMEOUT = aiohttp.ClientTimeout(15)
UPLOAD_TIMEOUT = aiohttp.ClientTimeout(60)


class Rest(HTTPClient):
    """Tries each call once."""

    def __init__(self, token: str, api_url: str | None) -> None:
        super().__init__(asyncio.get_running_loop())
        self.token = token
        self._base = (api_url or Route.BASE).rstrip("/")
        self._session = network.open_session(
            self._base, headers={"User-Agent": self.user_agent}, timeout=TIMEOUT
        )
        self._connected_at: deque[float] = deque(maxlen=3)

    async def request(
        self,
        route: Route,
        *,
        files: Sequence[discord.File] | None = None,
        form: Iterable[dict[str, Any]] | None = None,
        **options: Any,
    ) -> Any:
        parts = aiohttp.FormData(quote_fields=False)
        for part in form or ():
            parts.add_field(**part)
        try:
            async with self._session.request(
                route.method,
                self._base + route.url.removeprefix(Route.BASE),
                headers={"Authorization": f"Bot {self.token}"},
                params=options.get("params"),
                json=options.get("json"),
                data=parts if form else None,
                timeout=UPLOAD_TIMEOUT if form else TIMEOUT,
                allow_redirects=False,
            ) as response:
                text = await response.text(errors="replace")
        except Exception as error:
            failure = network.unreachable("Discord", self._base, error)
        else:
            return self._result(response, text)
        raise failure  # out here, so that the original is not chained to it

    def _result(self, response: aiohttp.ClientResponse, text: str) -> Any:
        is_json = text and response.content_type == "application/json"
        body = json.loads(text.replace(str(self.token), "***")) if is_json else {}
        if response.status == 429:
            raise discord.RateLimited(float(body.get("retry_after", response.headers.get("Retry-After", 1))))
        if response.status >= 300:
            raise discord.HTTPException(response, body)
        return body

    async def ws_connect(self, url: str, *, compress: int = 0) -> aiohttp.ClientWebSocketResponse:
        # The library resumes a dropped session at once, which loses no tap, but it would do so for ever.
        now, recent = time.monotonic(), self._connected_at
        if len(recent) == recent.maxlen and now - recent[0] < 10:
            raise ConnectionError("the gateway keeps closing")
        recent.append(now)
        address, _, query = url.partition("?")
        if address == str(DiscordWebSocket.DEFAULT_GATEWAY):
            address = (await self.request(Route("GET", "/gateway/bot")))["url"]
        try:
            return await self._session.ws_connect(
                f"{address}?{query}",
                max_msg_size=0,
                autoclose=False,
                timeout=aiohttp.ClientWSTimeout(ws_close=1),
            )
        except Exception as error:
            failure = network.unreachable("Discord", self._base, error)
        raise failure

    async def close(self) -> None:
        await self._session.close()
