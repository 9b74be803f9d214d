"""How the server fares beside a greedy agent, and with its database a millisecond away."""

import asyncio
import itertools
import statistics
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks.measure import mebibytes, ms, rate, report, time_of
from benchmarks.subjects import Ours, nodgate_home
from tests import greedy
from tests.fakes.relay import Relay
from tests.harness import Nodgate
from tests.postgres import Postgres


async def overload():
    async with nodgate_home() as nodgate:
        await nodgate.spawn(agents={"greedy": {"approvers": ["ana"]}})
        token, pid = nodgate.token("greedy"), nodgate.process.pid
        large = await nodgate.ask(tool="save", arguments={"text": "word " * 800_000}, token=token)
        for name, load in {
            "300 stalled uploads of 4 MiB": greedy.stalled_uploads(nodgate, token, 300),
            "300 unread answers of 4 MB": greedy.unread_answers(nodgate, token, 300, large["id"]),
        }.items():
            async with load as statuses:
                most = 0
                for _ in range(80):
                    await asyncio.sleep(0.1)
                    most = max(most, mebibytes(pid))
                report(f"{name}: memory, refused", f"{most:.0f} MiB, {statuses.count(503)}")

        outcome, braces = f"/v1/requests/{large['id']}/outcome", b'{"note":[%b{}]}' % (b"{}," * 200_000)
        for name, load in {
            "chains of 16 KB": greedy.costly_calls(nodgate, token),
            "chains of 3 KB": greedy.costly_calls(nodgate, token, 3000),
            "600 KB of `{},`": greedy.repeated_posts(nodgate, token, outcome, lambda: braces),
        }.items():
            calm = await time_of(lambda: nodgate.ask("ls"), 101)
            async with load:
                await asyncio.sleep(0.5)
                busy = await time_of(lambda: nodgate.ask("ls"), 101)
            report(f"`ls` while another agent sends {name}", f"{ms(busy)} ({busy / calm:.1f}x calm)")


async def replicas():
    async with AsyncExitStack() as stack:
        postgres = stack.enter_context(Postgres())
        relay = stack.enter_context(Relay(postgres.new_database(), round_trip=0.001))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        servers = [await stack.enter_async_context(Nodgate(folder, database_url=relay.url)) for _ in range(2)]
        both = [Ours(await server.spawn()) for server in servers]

        async def allowed_a_second(subjects):
            turns = itertools.cycle(subjects)
            return await rate(lambda number: next(turns).create(number, allowed=True), clients=64)

        rounds = [[await allowed_a_second(both[:count]) for count in (1, 2)] for _ in range(5)]
    one, two = map(statistics.median, zip(*rounds, strict=True))
    report("PostgreSQL 1 ms away, 64 clients: one replica, two", f"{one:.0f}, {two:.0f} ({two / one:.2f}x)")
