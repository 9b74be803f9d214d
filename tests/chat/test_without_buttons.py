"""A messenger whose taps are reactions: they can come again, and cannot be answered on the spot."""

import pytest

from tests.fakes.chat import eventually


@pytest.fixture
async def matrix(open_chat, nodgate):
    return nodgate.use(await open_chat("matrix", in_memory=True)).chats["matrix"]


async def test_a_refusal_goes_to_the_tappers_private_chat_and_a_strangers_nowhere(nodgate, matrix):
    await nodgate.start({"channels": ["matrix-group"]})
    asked = await nodgate.ask()
    card, cy = await matrix.card(matrix.groups[0]), matrix.users[2]

    await matrix.tap(matrix.users[4], card, "Approve")
    await matrix.tap(cy, card, "Approve")

    refusal = await matrix.post(cy)
    assert refusal.text == "#1 · You are not an approver of this request."
    assert matrix.posts == [card, refusal]
    assert (await nodgate.events(asked)).count("vote.refused") == 2


async def test_a_flood_of_refused_taps_gets_only_a_few_answers(nodgate, matrix):
    await nodgate.start({"channels": ["matrix-group", "matrix"]})
    await nodgate.ask()
    card, cy = await matrix.card(matrix.groups[0]), matrix.users[2]

    for _ in range(9):
        await matrix.tap(cy, card, "Approve")
    await matrix.say(cy, cy, "/help")

    await matrix.post(cy, "!status")
    await eventually(lambda: len(matrix.posts_in(cy, "not an approver")) >= 5)
    assert len(matrix.posts_in(cy, "not an approver")) == 5


async def test_a_tap_that_is_delivered_again_does_nothing_more(nodgate, matrix):
    await nodgate.start()
    asked = await nodgate.ask()
    card, ana = await matrix.card(matrix.users[0]), matrix.users[0]
    approve = card.button("Approve")

    await matrix.tap(ana, card, data=approve, id="$first")
    await nodgate.restart()
    await matrix.tap(ana, card, data=approve, id="$first")
    await matrix.say(ana, ana, "/help")

    help = await matrix.post(ana, "!status")
    assert matrix.posts == [card, help]
    assert (await nodgate.events(asked)).count("vote.cast") == 1
