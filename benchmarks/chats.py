"""Through the real chat libraries, against the tests' fake messengers on loopback."""

import asyncio
import itertools
import statistics
import tempfile
import time
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from benchmarks.measure import mebibytes, median, ms, report
from benchmarks.subjects import Ours, nodgate_home
from tests.fakes import FAKED, fake_of
from tests.fakes.chat import eventually
from tests.fakes.telegram import FakeTelegram
from tests.harness import PEOPLE
from tests.real.matrix import synapse
from tests.real.matrix.chat import MatrixChat

TAPS = 15  # the platforms' own pace allows about one card a second
WECOM_TAPS = 7  # an eighth card would wait for the next minute
numbers = itertools.count()


@asynccontextmanager
async def connected(fake):
    async with fake() as chat, nodgate_home(chat) as nodgate:
        noisy = {"noisy": {"approvers": ["ana"], "limits": {"pending": 10**9}}}
        await nodgate.spawn({"timeout": "1h"}, agents=noisy)
        yield chat, nodgate


async def tap_to_agent(chat, ours):
    start, end = await _tap(chat, ours)
    return end - start


async def _tap(chat, ours):
    number = next(numbers)
    request = await ours.create(number)
    card = await chat.card(chat.users[0], f"app{number}\n")
    waiting = asyncio.create_task(ours.wait(request))
    await asyncio.sleep(0.1)
    start = time.perf_counter()
    tapping = asyncio.create_task(chat.tap(chat.users[0], card, "Approve"))
    await waiting
    end = time.perf_counter()
    await tapping
    return start, end


async def taps():
    """The messengers take turns, so each has its pause between cards while the others are timed."""
    times = {name: [] for name in FAKED}
    async with AsyncExitStack() as stack:
        pairs = [await stack.enter_async_context(connected(fake_of(name))) for name in FAKED]
        for turn, (chat, nodgate) in itertools.product(range(TAPS), pairs):
            if chat.name != "wecom" or turn < WECOM_TAPS:
                times[chat.name].append(await tap_to_agent(chat, Ours(nodgate)))
    for name, seconds in times.items():
        report(f"Tap to agent, {name}, median", ms(statistics.median(seconds)))


class TimedMatrix(MatrixChat):
    """Notes when Synapse hands a reaction over, which is where a fake's tap begins."""

    async def _poll(self, request, bot):
        answer = await super()._poll(request, bot)
        if '"m.reaction"' in answer.text and f'"sender":"{self.users[0]}"' in answer.text:
            self.tapped_at = time.perf_counter()
        return answer

    async def tap(self, user, post, words):
        """From a thread, since the call blocks and this loop has to relay the reaction."""
        await asyncio.to_thread(self.react, user, post, "✅")


async def matrix():
    if not synapse.PYTHON.exists():
        report("Tap to agent, matrix", "skipped: `make .real/synapse/installed` first")
        return
    with tempfile.TemporaryDirectory() as folder, synapse.Synapse(Path(folder)) as server:
        server.users = [server.register(name) for name in PEOPLE]
        server.groups = [server.create_room(server.users[0], preset="public_chat")]
        async with connected(lambda: TimedMatrix(server)) as (chat, nodgate):
            ours = Ours(nodgate)
            rounds = []
            for _ in range(TAPS):
                start, end = await _tap(chat, ours)
                rounds.append((end - start, end - chat.tapped_at))
    whole, our_part = map(statistics.median, zip(*rounds, strict=True))
    report("Tap to agent, matrix: from Synapse's answer, and in all", ms(our_part), ms(whole))


async def neighbours():
    """One agent's taps, while another keeps the server busy."""
    loads = {
        "32 clients flood": (32, lambda n: f"make target{n}"),
        "8 clients send 16 KB chains": (
            8,
            lambda n: "".join(f"ls d{n}-{it} && " for it in range(1100)) + "ls",
        ),
        "4 MiB commands pour in": (2, lambda n: f"make t{n}; " + "grep -n x src/a.py && " * 180_000 + "ls"),
    }
    for name, (clients, command) in loads.items():
        async with connected(FakeTelegram) as (chat, nodgate):
            ours = Ours(nodgate)

            async def pester(nodgate=nodgate, command=command):
                for n in itertools.count():
                    await nodgate.ask(command(n), who="noisy")

            tasks = [asyncio.create_task(pester()) for _ in range(clients)]
            seconds = await median(lambda chat=chat, ours=ours: tap_to_agent(chat, ours), TAPS)
            for task in tasks:
                task.cancel()
                with suppress(asyncio.CancelledError):
                    await task
            await nodgate.kill()
            report(f"Tap to agent while {name}", ms(seconds))


async def commands():
    async with connected(FakeTelegram) as (chat, nodgate):
        ana = chat.users[0]
        for pending in (0, 1000):
            for n in range(pending):
                await nodgate.ask(f"make target{n}", who="noisy")

            async def answered():
                await asyncio.sleep(1.2)  # past the platform's pace
                before, start = len(chat.posts), time.perf_counter()
                saying = asyncio.create_task(chat.say(ana, ana, "/approve list"))
                while len(chat.posts) == before:
                    await asyncio.sleep(0.0005)
                seconds = time.perf_counter() - start
                await saying
                return seconds

            report(f"`/approve list` to its answer, {pending:,} pending", ms(await median(answered, 5)))


async def bots():
    found = []
    for count in (len(FAKED), 200):
        async with AsyncExitStack() as stack:
            chats = [await stack.enter_async_context(fake_of(name)()) for name in FAKED]
            nodgate = await stack.enter_async_context(nodgate_home(*chats))
            own = {
                f"agent{n}": (chat, chat.add_bot()) for n, chat in zip(range(count), itertools.cycle(chats))
            }
            nodgate.configure(
                agents={
                    name: {"approvers": ["ana"], "channels": [chat.name]} for name, (chat, _) in own.items()
                }
            )
            nodgate.bots.clear()

            def store(tx, app, own=own):
                for agent, (_, bot) in own.items():
                    for name, value in bot.secrets.items():
                        app.vault.put(tx, name, agent, value)

            nodgate.write(store)
            start = time.perf_counter()
            await nodgate.launch()
            await eventually(lambda own=own: all(chat.listening(bot) for chat, bot in own.values()), 60)
            seconds = time.perf_counter() - start
            await asyncio.sleep(2)
            found.append((seconds, mebibytes(nodgate.process.pid)))
    (_, one), (seconds, many) = found
    report(
        "200 bots of mixed kinds: from launch to all connected, memory over one of each",
        f"{ms(seconds)}, {many - one:.0f} MiB",
    )
