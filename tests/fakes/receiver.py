"""A webhook receiver on loopback."""

import asyncio
import json
from dataclasses import dataclass

from aiohttp import web
from standardwebhooks import Webhook

from tests.fakes.chat import eventually


@dataclass
class Delivery:
    path: str
    headers: dict
    body: bytes
    status: int | str

    @property
    def json(self):
        return json.loads(self.body)

    def verified(self, secret):
        return Webhook(secret).verify(self.body, self.headers)


class Receiver:
    def __init__(self):
        self.deliveries = []
        self.status = 200  # or "stall", or "drop"
        self.headers = {}
        self.text = None
        self.arrival = asyncio.Event()

    async def __aenter__(self):
        app = web.Application(client_max_size=32 << 20)
        app.router.add_route("*", "/{path:.*}", self.receive)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *error):
        await self._runner.cleanup()

    async def receive(self, request):
        status = self.status
        headers = {name.lower(): value for name, value in request.headers.items()}
        self.deliveries.append(Delivery(request.path, headers, await request.read(), status))
        self.arrival.set()
        if status == "stall":
            await asyncio.Future()
        if status == "drop":
            request.transport.abort()
            return web.Response()
        return web.Response(status=status, headers=self.headers, text=self.text)

    async def delivery(self, number=1):
        """The delivery with this number, counting failed attempts, once it has come."""
        await eventually(lambda: len(self.deliveries) >= number)
        return self.deliveries[number - 1]
