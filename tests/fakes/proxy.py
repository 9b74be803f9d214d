"""A proxy on loopback that speaks one protocol. Whatever host it is asked for, it dials only loopback."""

import asyncio
import base64
from contextlib import suppress


class Proxy:
    def __init__(self, protocol, login=None):
        self.asked = []  # hosts
        self._greet = {"http": self._http, "socks5": self._socks5}[protocol]
        self._login = login  # user:password
        self._writers = []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *error):
        self._server.close()
        for writer in self._writers:
            writer.close()

    async def _serve(self, reader, writer):
        self._writers.append(writer)
        with suppress(OSError, asyncio.IncompleteReadError):
            if port := await self._greet(reader, writer):
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
                self._writers.append(far_writer)
                await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer))
        writer.close()

    async def _http(self, reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        if self._login and base64.b64encode(self._login.encode()) not in head:
            writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n")
            return None
        host, port = head.decode().removeprefix("CONNECT ").split()[0].split(":")
        self.asked.append(host)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        return int(port)

    async def _socks5(self, reader, writer):
        async def field():
            return await reader.readexactly((await reader.readexactly(1))[0])

        if await reader.readexactly(1) != b"\5":
            return None
        await field()
        writer.write(b"\5\2" if self._login else b"\5\0")
        if self._login:
            await reader.readexactly(1)
            if b":".join([await field(), await field()]).decode() != self._login:
                return None
            writer.write(b"\1\0")
        if await reader.readexactly(4) != b"\5\1\0\3":  # connect, to a host that is given by name
            return None
        self.asked.append((await field()).decode())
        port = int.from_bytes(await reader.readexactly(2))
        writer.write(b"\5\0\0\1" + bytes(6))
        return port


async def _pipe(reader, writer):
    while data := await reader.read(65536):
        writer.write(data)
    writer.close()
