"""Questions, notifications, receipts, look-ups and replay, each small and large."""

import itertools
import json
import time
from functools import partial

from aiohttp import web
from aiohttp.test_utils import TestServer

from benchmarks.measure import ms, report, time_of
from benchmarks.search import store_calls
from benchmarks.subjects import Ours, nodgate_home
from tests.fakes.telegram import FakeTelegram

TIMES = 11  # an agent may send only 30 notifications a minute
numbers = itertools.count()


def prose(length):
    return f"Note {next(numbers)}: " + "lorem ipsum " * (length // 12)


async def features():
    async with _ticket_desk() as desk, FakeTelegram() as chat, nodgate_home(chat) as nodgate:
        ticket = {"url": f"http://127.0.0.1:{desk.port}/{{size}}", "params": {"size": "integer"}}
        await nodgate.spawn(lookups={"ticket": ticket | {"hide": ["token"]}})

        async def call(method, path, body=None):
            reply = await nodgate.call(method, f"/v1/{path}", body)
            assert reply.status < 300, reply.text
            return reply

        async def question(length):
            asked = await call("POST", "questions", {"question": prose(length), "choices": ["eu", "us"]})
            await nodgate.decide(asked, None, answer="eu")
            assert (await call("GET", f"questions/{asked['id']}"))["answer"] == "eu"

        async def receipt(length):
            asked = await nodgate.ask(tool="save", arguments={"text": prose(length)})
            await nodgate.decide(asked)
            return await time_of(partial(call, "GET", f"requests/{asked['id']}/receipt"), TIMES)

        def notification(length):
            return call("POST", "notifications", {"text": prose(length)})

        for size in (200, 900_000):
            report(f"A receipt for a call of {size:,} bytes", ms(await receipt(size)))
        for name, act, largest in (
            ("A look-up of {:,} bytes", lambda size: call("GET", f"lookups/ticket?size={size}"), 900_000),
            ("Ask, answer and read a question of {:,} bytes", question, 19_000),
            ("Accept a notification of {:,} bytes", notification, 99_000),
        ):
            for size in (200, largest):
                report(name.format(size), ms(await time_of(partial(act, size), TIMES)))


def _ticket_desk():
    comment = json.dumps({"token": "x", "text": "lorem ipsum " * 14})

    async def ticket(request):
        comments = [comment] * (int(request.match_info["size"]) // len(comment))
        return web.json_response(text=f"[{','.join(comments)}]")

    app = web.Application()
    app.router.add_get("/{size}", ticket)
    return TestServer(app, host="127.0.0.1")


async def replay():
    for count in (100, 100_000):
        async with nodgate_home() as nodgate:
            await nodgate.spawn()
            first = Ours(nodgate)
            await first.decide(await first.create(0))
            await nodgate.stop()
            with nodgate.open() as app:
                store_calls(app.db, count)
            start = time.perf_counter()
            ran = await nodgate.cli("replay", nodgate.home / "nodgate.yaml", "--json")
            seconds = time.perf_counter() - start
        assert json.loads(ran.out)["calls"] == count, ran
        report(f"`nodgate replay` of {count:,} stored calls, whole process", ms(seconds))
