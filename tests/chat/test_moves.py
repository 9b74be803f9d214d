import pytest


@pytest.mark.parametrize("announced", [True, False])
async def test_a_group_that_becomes_a_supergroup_goes_on_working(nodgate, telegram, announced):
    ana, (old, new) = telegram.users[0], telegram.groups[:2]
    await nodgate.start({"channels": ["telegram-group"]})
    before = await nodgate.ask("make a")
    await telegram.card(old, "make a")

    await telegram.upgrade(old, new, announced)
    if not announced:
        await nodgate.ask("make b")

    await telegram.card(new, "make a")
    await telegram.say(ana, new, "/approve 1")
    assert await nodgate.status(before) == "approved"
    await nodgate.restart()
    await nodgate.ask("make c")
    await telegram.card(new, "make c")
    await telegram.say(ana, new, "/status")
    await telegram.post(new, "waiting")
    assert telegram.posts_in(new, "No requests come") == []
