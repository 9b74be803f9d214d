import asyncio

import pytest

pytestmark = pytest.mark.on_both_databases


async def statuses(nodgate, count, command="make", **more):
    nodgate.token()
    replies = await asyncio.gather(*(nodgate.ask(command, **more) for _ in range(count)))
    return sorted(reply.status for reply in replies)


async def test_a_limit_is_exact_slides_and_outlives_a_restart(nodgate, clock):
    await nodgate.start({"limits": {"minute": 3}})
    assert await statuses(nodgate, 2) == [201] * 2
    clock.advance(40)
    assert await statuses(nodgate, 3) == [201, 429, 429]
    await nodgate.restart()

    refused = await nodgate.ask()
    assert refused["error"]["type"] == "rate_limit"
    assert 0 < int(refused.headers["Retry-After"]) <= 20
    clock.advance(21)
    assert await statuses(nodgate, 3) == [201, 201, 429]


async def test_replays_and_automatic_verdicts_do_not_count(nodgate):
    await nodgate.start({"limits": {"minute": 2}})
    assert await statuses(nodgate, 4, key="same") == [200, 200, 200, 201]
    assert await statuses(nodgate, 4, "ls") == [201] * 4
    assert await statuses(nodgate, 2) == [201, 429]
    assert (await nodgate.ask("ls")).status == 201


async def test_unattended_requests_are_bounded_only_by_pending_and_their_daily_limit(nodgate):
    await nodgate.start({"limits": {"minute": 1, "pending": 3, "unattended_per_day": 4}})
    first, second = await nodgate.ask(unattended=True), await nodgate.ask(unattended=True)
    assert await statuses(nodgate, 2, unattended=True) == [201, 429]

    await nodgate.decide(first)
    await nodgate.decide(second)

    assert await statuses(nodgate, 2, unattended=True) == [201, 429]


async def test_an_agents_limit_for_one_channel_leaves_its_other_requests_alone(nodgate, telegram):
    rules = [{"tool": "refund", "ask": "always", "channels": ["telegram-group"]}]
    await nodgate.start({"limits": {"channels": {"telegram": {"hour": 1}}}, "rules": rules})
    assert await statuses(nodgate, 2) == [201, 429]
    assert (await nodgate.ask(tool="refund")).status == 201


async def test_the_turn_limit_stops_a_looping_agent(nodgate):
    await nodgate.start({"limits": {"turn": 3}})
    causes = [(await nodgate.ask("ls", turn_id="t")).cause for _ in range(4)]
    assert causes == ["routine"] * 3 + ["turn_limit"]
    assert (await nodgate.ask("ls", turn_id="u")).cause == "routine"
