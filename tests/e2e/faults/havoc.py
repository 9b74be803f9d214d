"""The faults. Each is counted only once it has met something."""

import asyncio
import itertools
import resource
import signal

from tests import greedy
from tests.e2e.faults.stage import GREEDY
from tests.fakes.chat import eventually

CHAT_FAULTS = ("429", "500", "stall", "drop", "lose_reply")
RECEIVER_FAULTS = (429, 500, "stall", "drop")  # a dropped connection is also a lost reply


def server_faults(stage, kills, dice):
    """The kills, and for every five of them one of each other fault that this database can have."""
    if stage.postgres:
        others = [restart_postgres, silence_postgres] * -(-kills // 5) + [freeze] * (kills // 5)
    else:
        others = [fill_the_disk] * -(-kills // 5)
    faults = [kill] * kills + others + [put_the_clock_back, be_greedy] * -(-kills // 5)
    dice.shuffle(faults)
    return faults


async def kill(stage, dice):
    server = dice.choice(stage.servers)
    if await server.kill() != -signal.SIGKILL:
        stage.mishaps.append(f"A server had ended by itself: see {server.log.name}")
    stage.counts["kills"] += 1
    await stage.launch(server)


async def freeze(stage, dice):
    process = dice.choice(stage.servers).process
    process.send_signal(signal.SIGSTOP)
    try:
        await asyncio.sleep(dice.choice([1, 5.5, 9]))  # short of, at and past the loss of its locks
    finally:
        process.send_signal(signal.SIGCONT)
    stage.counts["freezes"] += 1


async def restart_postgres(stage, dice):
    await asyncio.to_thread(stage.postgres.stop)
    await asyncio.sleep(dice.uniform(0, 1))
    await asyncio.to_thread(stage.postgres.start)
    stage.counts["PostgreSQL restarts"] += 1


async def silence_postgres(stage, dice):
    stage.relay.fall_silent()
    try:
        async with asyncio.timeout(25):
            probes = await asyncio.gather(*(it.call("GET", "/readyz", who=None) for it in stage.servers))
    finally:
        stage.relay.heal()
    stage.mishaps += [f"/readyz gave {it.status} without a database" for it in probes if it.status != 503]
    stage.counts["PostgreSQL silences"] += 1


async def put_the_clock_back(stage, dice):
    stage.clock.put_back()
    stage.counts["clock steps"] += 1


async def be_greedy(stage, dice):
    server, token = dice.choice(stage.servers), stage.tokens[GREEDY]
    async with greedy.costly_calls(server, token), greedy.stalled_uploads(server, token, 50) as statuses:
        await eventually(lambda: 503 in statuses, 60)
        await asyncio.sleep(2)
    stage.counts["greedy spells"] += 1


async def fill_the_disk(stage, dice):
    """For this process alone, every write past some point in a file fails, so some fail halfway."""
    [server], refused = stage.servers, stage.counts["answers 503"]
    pid, journal = server.process.pid, server.home / "nodgate.db-wal"
    before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    for room in (dice.randrange(journal.stat().st_size + 1), 1):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (room, before[1]))
        await asyncio.sleep(dice.uniform(0.3, 1) if stage.counts["answers 503"] > refused else 0.1)
    await asyncio.sleep(0.5)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, before)
    stage.counts["full disks"] += stage.counts["answers 503"] > refused


async def spoil_chat(stage, chat, dice):
    try:
        for fault in _rounds(CHAT_FAULTS, dice):
            chat.fail(fault)
            await eventually(lambda: chat.fault_for(None, None) is None, timeout=None)
            stage.counts[f"{chat.name} {fault}"] += 1
            await asyncio.sleep(dice.uniform(0.2, 2))
            chat.heal()
    finally:
        chat.heal()


async def spoil_receiver(stage, dice):
    receiver = stage.receiver
    for fault in _rounds(RECEIVER_FAULTS, dice):
        receiver.status, receiver.healed = fault, asyncio.Event()
        receiver.arrival.clear()
        try:
            await receiver.arrival.wait()
            stage.counts[f"receiver {fault}"] += 1
            await asyncio.sleep(dice.uniform(0.1, 1.5 if fault == "stall" else 0.3))
        finally:
            receiver.status = 200
            receiver.healed.set()
        await asyncio.sleep(dice.uniform(1, 3))


async def cut_connections(stage, dice):
    while True:
        await asyncio.sleep(dice.uniform(5, 40))
        chat = dice.choice(stage.chats)
        stage.counts[f"{chat.name} cut off"] += any(map(chat.listening, chat.bots))
        await chat.disconnect()


def _rounds(faults, dice):
    return itertools.chain.from_iterable(dice.sample(faults, len(faults)) for _ in itertools.count())
