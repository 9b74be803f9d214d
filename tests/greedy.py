"""What an agent that has gone wrong may do to a test's own server. Each lasts as long as its block."""

import asyncio
import itertools
import json
import socket
from contextlib import asynccontextmanager, suppress

import aiohttp

LARGEST = 4 * 1024 * 1024


@asynccontextmanager
async def _many(count, work):
    tasks = [asyncio.create_task(work()) for _ in range(count)]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


@asynccontextmanager
async def _half_done(server, token, count, line, length=0):
    """Sends all but the last byte of each request, or reads only the first line of its answer."""
    statuses, body = [], b" " * max(length - 1, 0)
    head = f"{line} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
    head += f"Authorization: Bearer {token}\r\n\r\n"

    async def one():
        loop = asyncio.get_running_loop()
        with socket.socket() as connection, suppress(ConnectionError):
            connection.setblocking(False)
            await loop.sock_connect(connection, ("127.0.0.1", server.port))
            await loop.sock_sendall(connection, head.encode())
            await loop.sock_sendall(connection, body)
            statuses.append(int((await loop.sock_recv(connection, 12))[9:] or 0))
            await asyncio.Future()

    async with _many(count, one):
        yield statuses


def stalled_uploads(server, token, count):
    return _half_done(server, token, count, "POST /v1/requests", LARGEST)


def unread_answers(server, token, count, request_id):
    return _half_done(server, token, count, f"GET /v1/requests/{request_id}")


def costly_calls(server, token, length=16_000):
    """Eight connections that send chains of commands."""
    numbers = itertools.count()

    def chain():
        number = next(numbers)
        command = " && ".join(f"ls d{number}-{step}" for step in range(length // 10))[:length].rstrip(" &")
        return json.dumps({"tool": "Bash", "arguments": {"command": command}}).encode()

    return repeated_posts(server, token, "/v1/requests", chain)


def repeated_posts(server, token, path, make_body):
    async def again_and_again():
        while True:
            with suppress(aiohttp.ClientError):
                if (await server.call("POST", path, make_body(), token=token)).status == 503:
                    await asyncio.sleep(0.05)

    return _many(8, again_and_again)
