import asyncio
from datetime import datetime

import pytest
from sqlalchemy import select

from bot.chat import digest
from storage.tables import messages
from tests.chat.digest.steps import BERLIN, digests, go_to, queued, send
from tests.fakes.chat import eventually


async def start(nodgate, clock, time, at="09:00", **channel):
    go_to(clock, time)
    channels = {"telegram": {"telegram": nodgate.chats["telegram"].users[0], **channel}}
    await nodgate.start(timezone="Europe/Berlin", digest={"at": at}, channels=channels)
    await digest.send_if_due(nodgate.app)


@pytest.mark.parametrize(
    ("first", "at", "expected"),
    [
        ("2030-03-30 12:00", "02:30", ["03-31 03:00+0200", "04-01 02:30+0200"]),
        ("2030-10-26 12:00", "02:30", ["10-27 02:30+0200", "10-28 02:30+0100"]),
        ("2030-10-25 12:00", "0 9 * * mon-fri", []),
        ("2030-10-26 12:00", "0 9 * * mon-fri", ["10-28 09:00+0100"]),
    ],
)
async def test_it_is_owed_once_a_period_across_clock_changes(nodgate, telegram, clock, first, at, expected):
    nodgate.configure(timezone="Europe/Berlin", digest={"at": at})
    go_to(clock, first)
    with nodgate.open() as gate:
        for _ in range(2 * 48):
            await digest.send_if_due(gate)
            clock.advance(1800)
        assert queued(gate) == expected


async def test_one_sent_late_in_the_repeated_hour_is_not_sent_again(nodgate, telegram, clock):
    nodgate.configure(timezone="Europe/Berlin", digest={"at": "02:30"})
    go_to(clock, "2030-10-27 02:10")
    with nodgate.open() as gate:
        for wait in (3600, 60, 1200, 3600):
            await digest.send_if_due(gate)
            clock.advance(wait)
        assert queued(gate) == ["10-27 02:10+0100"]


@pytest.mark.on_both_databases
async def test_replicas_owe_one_between_them(nodgate, telegram, clock):
    nodgate.configure(timezone="Europe/Berlin", digest={"at": "09:00"})
    go_to(clock, "2030-06-01 08:00")
    with nodgate.open() as one, nodgate.open() as other:
        for _ in range(2):
            await asyncio.gather(*map(digest.send_if_due, (one, other, one, other)))
            clock.advance(3600)
        assert queued(one) == ["06-01 09:00+0200"]


async def test_each_channel_goes_by_its_own_zone(nodgate, telegram, clock):
    tokyo = {"telegram": telegram.groups[1], "timezone": "Asia/Tokyo"}
    twin = {"telegram": telegram.users[0]}
    nodgate.configure(
        {"channels": ["telegram", "tokyo", "twin"]},
        timezone="Europe/Berlin",
        digest={"at": "09:00"},
        channels={"tokyo": tokyo, "twin": twin},
    )
    go_to(clock, "2030-06-01 00:00")
    with nodgate.open() as gate:
        for _ in range(24):
            await digest.send_if_due(gate)
            clock.advance(3600)
        assert queued(gate) == ["06-01 02:00+0200", "06-01 09:00+0200"]


async def test_setting_or_moving_it_sends_nothing_for_the_past(nodgate, telegram, clock):
    go_to(clock, "2030-06-01 10:00")
    for settings in (
        {"digest": {"at": "09:00"}},
        {"digest": {"at": "10:30"}},
        {},
        {},
        {"digest": {"at": "09:00"}},
    ):
        nodgate.configure(timezone="Europe/Berlin", **settings)
        with nodgate.open() as gate:
            await digest.send_if_due(gate)
            assert queued(gate) == []
        clock.advance(3600 if settings else 86400)


async def test_periods_meet_exactly_even_within_a_quarter_hour(nodgate, telegram, clock):
    await start(nodgate, clock, "2030-06-01 09:02", at="09:07")
    await nodgate.ask("ls")
    await send(nodgate, telegram)  # asking for one does not move the schedule
    go_to(clock, "2030-06-01 09:07")
    await digests(telegram, 2)
    await nodgate.ask("ls")
    await nodgate.ask("pwd")
    await nodgate.restart()
    go_to(clock, "2030-06-02 09:07")
    await digests(telegram, 3)
    go_to(clock, "2030-06-03 09:07")
    _, first, second, third = await digests(telegram, 4)
    assert "deployer: 1 allowed" in first.text
    assert "deployer: 2 allowed" in second.text
    assert "06-01 09:07 to 06-02 09:07" in second.text
    assert "A quiet time" in third.text


async def test_after_days_down_one_digest_covers_the_gap_and_waits_for_morning(nodgate, telegram, clock):
    await start(nodgate, clock, "2030-06-01 10:00", quiet="22:00-08:00")
    await nodgate.ask("ls")
    await nodgate.stop()
    go_to(clock, "2030-06-05 03:00")
    await nodgate.restart()
    morning = datetime(2030, 6, 5, 8, tzinfo=BERLIN).timestamp()
    put_off = select(messages.c.key).where(messages.c.due_at == morning)
    await eventually(lambda: nodgate.app.db.read_now(lambda tx: tx.execute(put_off).first()))
    assert telegram.posts == []
    go_to(clock, "2030-06-05 08:00")
    (sent,) = await digests(telegram, 1)
    assert "06-01 10:00 to 06-05 03:00" in sent.text
    assert "1 allowed" in sent.text
    assert not sent.silent
    assert len(queued(nodgate.app)) == 1


async def test_one_that_is_on_time_in_quiet_hours_comes_silently(nodgate, telegram, clock):
    await start(nodgate, clock, "2030-06-01 06:00", at="07:00", quiet="22:00-08:00")
    go_to(clock, "2030-06-01 07:00")
    (sent,) = await digests(telegram, 1)
    assert sent.silent


async def test_those_that_could_not_be_delivered_do_not_pile_up(nodgate, telegram, clock):
    await start(nodgate, clock, "2030-06-01 08:00")
    await nodgate.ask("ls")
    await nodgate.stop()
    with nodgate.open() as gate:  # nothing delivers, as when the vault is locked
        for day in (1, 2, 3):
            go_to(clock, f"2030-06-0{day} 09:00")
            await digest.send_if_due(gate)
    await nodgate.restart()
    (sent,) = await digests(telegram, 1)
    assert "06-01 08:00 to 06-03 09:00" in sent.text
    assert "1 allowed" in sent.text


async def test_without_a_shared_bot_an_agents_own_sends_it(nodgate, telegram):
    own = nodgate.bots.pop("telegram")
    await nodgate.start()
    nodgate.store(own.secrets, "deployer")
    ran = await nodgate.cli("digest", "--send")
    assert ran.out.startswith("Sending to telegram.")
    assert (await digests(telegram, 1))[0].bot is own


async def test_sending_without_a_server_says_so(nodgate, telegram):
    nodgate.configure()
    assert "no server is running" in (await nodgate.cli("digest", "--send")).out
