"""On WeCom a card is a message, and one more for every six buttons."""

import pytest

from tests.fakes.chat import eventually

pytestmark = [pytest.mark.strict, pytest.mark.parametrize("chat", ["wecom"], indirect=True)]


async def test_every_button_of_a_card_with_seven_works_and_ends_it(nodgate, chat, clock):
    ana, here = chat.users[0], {"cwd": "/srv/shop", "project": "/srv/shop"}
    await nodgate.start()
    await nodgate.decide(await nodgate.ask("npm test", **here), offer="grant")
    clock.advance(2 * 86400)
    asked = await nodgate.ask("npm test", **here)
    card = await chat.card(ana, "#2\n")
    await eventually(lambda: len(card.buttons) == 7)

    await chat.tap(ana, card, "Always")

    assert (await nodgate.ended(asked))["status"] == "approved"
    await chat.post(ana, "Also allowed until revoked")
    await chat.tap(ana, card, "Deny")
    assert (await nodgate.status(asked), card.buttons) == ("approved", {})


async def test_cards_with_many_buttons_keep_to_the_rate_and_each_arrives_once(nodgate, chat, clock):
    await nodgate.start({"timeout": "1h"})
    body = {"question": "Where?", "choices": list("ABCDEFGHIJ"), "multiple": True, "text": True}
    for _ in range(9):
        await nodgate.call("POST", "/v1/questions", body)
    clock.skips = 70

    def whole():
        return [it for it in chat.posts_in(chat.users[0], "Where?") if len(it.buttons) == 13]

    await eventually(lambda: len(whole()) == 9)
    assert len(chat.posts_in(chat.users[0], "Where?")) == 9
