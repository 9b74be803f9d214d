import asyncio
import signal
from contextlib import contextmanager

import psycopg
import pytest

from storage.engine.connect import WRITE_LOCK
from tests.fakes.chat import eventually

TAKEOVER = 10  # seconds, as the manual promises


@pytest.fixture(params=["telegram", "slack"])
async def messenger(request, open_chat):
    return await open_chat(request.param)


@contextmanager
def frozen(replica):
    replica.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        replica.process.send_signal(signal.SIGCONT)


def connections_made(chat):
    """A Telegram connection begins with a poll that does not wait."""
    if chat.name == "slack":
        return chat.bots[0].sockets.opened
    return sum(name == "getUpdates" and not int(given.get("timeout", 0)) for _, name, given in chat.calls)


async def test_one_replica_holds_the_bot_and_another_takes_over_when_it_is_killed(fleet, messenger):
    chat, ana = messenger, messenger.users[0]
    await fleet.spawn(chat)
    holder, standby = await fleet.roles(chat)
    before = await standby.ask("make before")
    card = await chat.card(ana)
    assert connections_made(chat) == 1

    await holder.kill()

    await eventually(lambda: connections_made(chat) == 2, TAKEOVER)
    await chat.tap(ana, card, "Approve")
    assert await standby.status(before) == "approved"
    await eventually(lambda: not card.buttons)


async def test_a_frozen_replica_loses_the_bot_and_keeps_off_it_when_it_thaws(fleet, messenger):
    chat, ana = messenger, messenger.users[0]
    await fleet.spawn(chat)
    holder, standby = await fleet.roles(chat)
    early = await standby.ask("make early")
    early_card = await chat.card(ana)
    chat.fail("stall")  # so that it freezes with one card on its way, and more to send
    asked = [await standby.ask(f"make {n}") for n in range(4)]
    await eventually(lambda: not chat.fault_for(None, None))

    with frozen(holder):
        taken_over = asyncio.create_task(eventually(lambda: connections_made(chat) == 2, TAKEOVER))
        if chat.name == "telegram":  # this answers its poll, so it will thaw about to make the next
            await chat.tap(ana, early_card, "Deny")
            assert await standby.status(early) == "denied"
        await taken_over
        card = await chat.card(ana, "make 0")
        if chat.name == "telegram":
            await eventually(lambda: chat.listening(chat.bots[0]))
            poll = chat.bots[0].poll

    await eventually(
        lambda: [fleet.bots(it).get(chat.name) for it in (holder, standby)] == ["standby", "connected"]
    )
    await chat.card(ana, "make 3")
    assert (len(chat.posts), connections_made(chat)) == (5, 2)
    if chat.name == "telegram":
        assert not poll.done() or poll.cancelled()  # by its own timeout, and not cut off by a rival
    else:
        assert len(chat.bots[0].sockets.connections) == 1
    await chat.tap(ana, card, "Approve")
    assert await holder.status(asked[0]) == "approved"


async def test_a_process_that_froze_halfway_through_a_batch_does_not_keep_the_write_lock(fleet):
    replica = await (await fleet.add()).launch()
    replica.token()
    session = psycopg.connect(replica.database_url)
    session.execute(
        f"SET idle_in_transaction_session_timeout = '1s'; SELECT pg_advisory_xact_lock({WRITE_LOCK})"
    )
    session.pgconn.enter_pipeline_mode()  # as `executemany` does. PostgreSQL does not count this as idle
    session.pgconn.send_query_params(b"SELECT 1", None)
    session.pgconn.send_flush_request()
    session.pgconn.flush()

    try:
        asking = asyncio.create_task(replica.ask())
        assert not (await asyncio.wait([asking], timeout=2))[0]
        assert (await asyncio.wait_for(asking, TAKEOVER)).status == 201
    finally:
        session.close()


async def test_a_restart_of_postgresql_is_ridden_out(fleet, postgres, open_chat, receiver):
    chat = await open_chat("telegram")
    first, second = await fleet.spawn(chat, agent={"webhook": receiver.url})
    asked, _ = await first.ask(), second.token()
    card = await chat.card(chat.users[0])
    poll = asyncio.create_task(second.get(asked, wait=30))
    await asyncio.sleep(0.5)

    await asyncio.to_thread(postgres.stop)
    try:
        refused, ready = await first.ask("make"), await second.call("GET", "/readyz")
        tap = asyncio.create_task(chat.tap(chat.users[0], card, "Approve"))
        await asyncio.sleep(2)
    finally:
        await asyncio.to_thread(postgres.start)

    assert (refused.status, refused.headers["Retry-After"], ready.status) == (503, "1", 503)
    await tap
    assert (await poll)["status"] == "approved"
    assert (await receiver.delivery()).json["request_id"] == asked["id"]
    await eventually(lambda: not card.buttons)
    await fleet.roles(chat)
