import asyncio
import re
import statistics
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from bot.delivery.chat.next_send import MAX_URGENT_IN_A_ROW
from storage import messages
from tests.fakes.chat import eventually
from tests.fakes.telegram_api import Refused


def cards(chat, where):
    return [post for post in chat.posts_in(where) if "✅ Approve" in post.buttons]


def quiet_now(clock):
    now = datetime.fromtimestamp(clock.now(), UTC)
    return f"{now - timedelta(hours=1):%H:%M}-{now + timedelta(hours=2):%H:%M}"


async def test_a_burst_draws_no_429_loses_nothing_and_delays_no_other_channel(
    nodgate, telegram, slack, clock
):
    clock.skips = 0
    other = {"other": {"approvers": ["ana"], "channels": ["telegram"]}}
    await nodgate.start({"channels": ["telegram-group", "slack-group"], "unattended": True}, agents=other)
    await asyncio.gather(*(nodgate.ask(f"make {n}") for n in range(200)))

    await nodgate.ask(who="other")
    await telegram.card(telegram.users[0])
    assert len(cards(telegram, telegram.groups[0])) < 200
    clock.skips = 62

    await eventually(
        lambda: len(cards(telegram, telegram.groups[0])) == len(cards(slack, slack.groups[0])) == 200, 150
    )
    assert telegram.throttled == slack.throttled == 0


async def test_a_channels_limit_puts_urgent_cards_first_and_shows_the_rest_as_one_line(nodgate, chat, clock):
    channels = {"ops": {chat.name: chat.groups[0], "limits": {"hour": 2}}}
    await nodgate.start({"channels": ["ops"], "timeout": "24h"}, channels=channels)
    for n in range(2):
        await nodgate.ask(f"make early{n}")
        await chat.card(chat.groups[0], f"early{n}")
    await nodgate.ask("make patient")
    await nodgate.ask("make soon", timeout="3h")
    await nodgate.ask("pm2 restart app")
    clock.advance(10)
    line = await chat.post(chat.groups[0], "3 more waiting")

    clock.advance(3601)
    await eventually(lambda: "1 more waiting" in line.text or clock.advance(10))
    assert ["pm2" in it.text for it in cards(chat, chat.groups[0])[2:]] == [True, False]
    assert "make soon" in cards(chat, chat.groups[0])[3].text

    clock.advance(3601)
    await eventually(lambda: "has been sent" in line.text)
    assert len(chat.posts) == 6


async def test_edits_that_pile_up_are_merged(nodgate, telegram, clock):
    await nodgate.start()
    asked = await nodgate.ask()
    card = await telegram.card(telegram.users[0])
    telegram.fail("429", seconds=30)
    await nodgate.decide(asked)
    await nodgate.call("POST", f"/v1/requests/{asked['id']}/consume")
    await nodgate.call("POST", f"/v1/requests/{asked['id']}/outcome", {"status": "succeeded"})

    await eventually(lambda: "succeeded" in card.text or clock.advance(1))

    assert card.edits == 1


async def test_in_quiet_hours_unattended_cards_wait_and_others_come_silently(nodgate, telegram, clock):
    channels = {"telegram": {"telegram": telegram.users[0], "quiet": quiet_now(clock)}}
    await nodgate.start(channels=channels)
    await nodgate.ask("make nightly", unattended=True)
    await nodgate.ask("make hurried", unattended=True, timeout="10m")
    await nodgate.ask("make now")

    assert (await telegram.card(telegram.users[0], "make now")).silent
    assert (await telegram.card(telegram.users[0], "make hurried")).silent
    assert telegram.posts_in(telegram.users[0], "make nightly") == []
    clock.advance(2 * 3600)
    assert not (await telegram.card(telegram.users[0], "make nightly")).silent


async def test_a_channel_without_cards_gets_none(nodgate, telegram):
    channels = {"morning": {"telegram": telegram.users[1], "cards": False}}
    await nodgate.start({"channels": ["morning", "telegram"]}, channels=channels)
    assert [it["to"] for it in (await nodgate.details(await nodgate.ask()))["delivery"]] == ["telegram"]


@pytest.mark.parametrize("flood", ["make {}", "git push --force origin b{}"])
async def test_one_agents_burst_does_not_keep_anothers_card_back(nodgate, telegram, clock, flood):
    clock.skips = 0
    group = {"approvers": ["ana"], "channels": ["telegram-group"], "timeout": "1h"}
    await nodgate.start(group, agents={"other": group})
    await asyncio.gather(*(nodgate.ask(flood.format(n)) for n in range(60)))
    await nodgate.ask("make the-other", who="other")
    before, clock.skips = len(cards(telegram, telegram.groups[0])), 62

    card = await telegram.card(telegram.groups[0], "the-other")

    assert cards(telegram, telegram.groups[0]).index(card) <= before + MAX_URGENT_IN_A_ROW


async def test_after_an_outage_a_high_risk_card_comes_first_and_soon(nodgate, telegram, clock):
    clock.skips = 0
    await nodgate.start({"timeout": "1h"})
    telegram.fail("500", times=None)
    for n in range(19):
        await nodgate.ask(f"make {n}")
    urgent = await nodgate.ask("git push --force origin main")
    clock.skips = 62
    await eventually(
        lambda: nodgate.app.db.read_now(lambda tx: messages.of_request(tx, urgent.number))[0].attempts > 33
    )

    clock.skips = 0
    telegram.heal()
    clock.advance(4)

    await telegram.card(telegram.users[0])
    assert "git push" in telegram.posts[0].text
    clock.skips = 1.5
    await eventually(lambda: len(cards(telegram, telegram.users[0])) == 20)


async def test_taps_resume_within_five_seconds_of_an_outages_end(nodgate, telegram, clock, monkeypatch):
    await nodgate.start({"timeout": "1h"})
    asked, polls = await nodgate.ask(), []
    card = await telegram.card(telegram.users[0])

    async def bad_gateway(*_):
        polls.append(clock.now())
        raise Refused(502, "Bad Gateway")

    with monkeypatch.context() as outage:
        outage.setattr(telegram, "api_getupdates", bad_gateway)
        clock.skips = 60
        await telegram.disconnect()
        await eventually(lambda: polls and polls[-1] - polls[0] > 120)
    await telegram.tap(telegram.users[0], card, "Approve")

    assert statistics.median(later - earlier for earlier, later in pairwise(polls)) < 5
    assert await nodgate.status(asked) == "approved"


async def test_when_more_come_than_a_chat_takes_cards_arrive_in_time_and_the_rest_is_counted(
    nodgate, telegram, clock
):
    clock.skips = 0
    await nodgate.start({"channels": ["telegram-group"], "timeout": "90s"})
    group, deadlines, time_left = telegram.groups[0], {}, {}

    async def let_pass(seconds):
        for _ in range(seconds):
            clock.advance(1)
            await asyncio.sleep(0.01)
            for card in cards(telegram, group):
                number = int(re.search(r"#(\d+)", card.text)[1])
                time_left.setdefault(number, deadlines[number] - clock.now())

    for n in range(150):
        deadlines[n + 1] = clock.now() + 90
        await nodgate.ask(f"make {n}")
        await let_pass(2)
    await let_pass(100)
    clock.skips = 62

    def said_to_have_expired():
        lines = [it.text for it in telegram.posts_in(group, "expired before") if "waiting" not in it.text]
        return sum(int(text.split()[0]) for text in lines)

    await eventually(lambda: said_to_have_expired() == 150 - len(telegram.posts_in(group, "make ")))
    assert 0 < said_to_have_expired() < 100
    assert statistics.median(time_left.values()) > 40


async def test_a_card_with_little_time_does_not_lose_its_turn_to_the_line_about_it(nodgate, telegram):
    await nodgate.start()
    await asyncio.gather(nodgate.ask("make one", timeout="10s"), nodgate.ask("make two", timeout="10s"))

    await eventually(lambda: len(telegram.posts) == 2)

    assert all("make" in post.text for post in telegram.posts)
