"""Feishu's HTTP API, for one app."""

import asyncio
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any

import aiohttp
import msgspec

from adapters import network
from adapters.feishu.cards import Json, to_json
from adapters.feishu.errors import TOKEN_EXPIRED, Refused, not_feishu
from adapters.interface import DeliveryError

TIMEOUT = aiohttp.ClientTimeout(15)
UPLOAD_TIMEOUT = aiohttp.ClientTimeout(50)
RENEW_BEFORE = 300  # seconds before a token expires


class Api:
    def __init__(self, app_id: str, secret: str, host: str) -> None:
        self._app_id = app_id
        self._secret = secret
        self._host = host
        self._token = ""
        self._renew_at = 0.0
        self._renewing = asyncio.Lock()

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        return network.open_session(self._host, timeout=TIMEOUT, json_serialize=to_json)

    async def socket_address(self) -> Json:
        """Checks the secrets too, and connects nothing."""
        credentials = {"AppID": self._app_id, "AppSecret": self._secret}
        return await self._request("POST", "/callback/ws/endpoint", json=credentials)

    async def connect(self, url: str) -> aiohttp.ClientWebSocketResponse:
        try:
            return await self._session.ws_connect(
                url, heartbeat=30, timeout=aiohttp.ClientWSTimeout(ws_close=1)
            )
        except aiohttp.WSServerHandshakeError as error:
            crowded = error.headers and error.headers.get("handshake-autherrcode") == "1000040350"
            advice = " The app has 50 connections already. Give nodgate an app of its own." if crowded else ""
            failure = DeliveryError(f"Feishu refused the connection ({error.status}).{advice}")
        except Exception as error:
            failure = network.unreachable("Feishu", url, error)
        raise failure  # out here, so that the address and its credentials are not chained to it

    async def call(
        self, method: str, path: str, form: Callable[[], aiohttp.FormData] | None = None, **options: Any
    ) -> Json:
        async def attempt() -> Json:
            headers = {"Authorization": f"Bearer {await self._current_token()}"}
            upload = {"data": form(), "timeout": UPLOAD_TIMEOUT} if form else {}
            return await self._request(method, f"/open-apis{path}", headers=headers, **options, **upload)

        try:
            return await attempt()
        except Refused as error:
            if error.code not in TOKEN_EXPIRED:
                raise
        self._renew_at = 0
        return await attempt()

    async def close(self) -> None:
        if "_session" in vars(self):
            await self._session.close()

    async def _current_token(self) -> str:
        async with self._renewing:
            if time.time() >= self._renew_at:
                credentials = {"app_id": self._app_id, "app_secret": self._secret}
                path = "/open-apis/auth/v3/tenant_access_token/internal"
                answer = await self._request("POST", path, json=credentials)
                self._token = text_at(answer, "tenant_access_token")
                self._renew_at = time.time() + answer.get("expire", 0) - RENEW_BEFORE
            return self._token

    async def _request(self, method: str, path: str, **options: Any) -> Json:
        url = self._host + path
        try:
            async with self._session.request(method, url, allow_redirects=False, **options) as response:
                content = await response.read()
        except Exception as error:
            failure = network.unreachable("Feishu", url, error)
        else:
            return self._result(response, content)
        raise failure  # out here, so that the original is not chained to it

    def _result(self, response: aiohttp.ClientResponse, content: bytes) -> Json:
        answer = json_object(content)
        if response.status == 200 and answer.get("code") == 0:
            return answer
        if not answer.get("code") and response.status < 500 and response.status != 429:
            raise not_feishu()
        reason = str(answer.get("msg", "")).replace(self._secret, "***").replace(self._app_id, "***")[:300]
        reset = response.headers.get("x-ogw-ratelimit-reset")
        raise Refused(response.status, answer.get("code", 0), reason, reset)


def json_object(content: bytes) -> Json:
    """Empty, if it is anything else."""
    try:
        return msgspec.json.decode(content, type=Json)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return {}


def text_at(answer: Any, *keys: str) -> str:
    for key in keys:
        answer = answer.get(key) if isinstance(answer, dict) else None
    if not isinstance(answer, str):
        raise not_feishu()
    return answer
