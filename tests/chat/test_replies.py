"""Answering in words."""

import pytest

from bot.chat.replies import choice_in
from tests.fakes.chat import eventually


@pytest.mark.parametrize(
    ("choice", "texts"),
    [
        ("approve", ["ok", "OK.", "y", "👍", "👍🏽", ":+1:", ":+1::skin-tone-3:", "通过", "允许！"]),
        ("deny", ["n", "👎", ":-1:", "驳回", "不同意"]),
        (None, ["ok?", "ok but only 600", "not ok", "👍👎", "不通过吗", "+1 later", ""]),
    ],
)
def test_only_a_whole_yes_or_no_decides(choice, texts):
    assert {it: choice_in(it) for it in texts} == dict.fromkeys(texts, choice)


@pytest.mark.parametrize("text", ["yes", "/approve"])
async def test_a_bare_yes_offers_the_only_waiting_card_for_one_tap(nodgate, chat, text):
    await nodgate.start()
    ana, asked = chat.users[0], await nodgate.ask()
    await chat.card(ana)
    await chat.say(ana, ana, text)
    offer = await chat.card(ana, "Check each call")
    assert await nodgate.status(asked) == "pending"

    later = await nodgate.ask("make site")
    await chat.tap(ana, offer, "Approve #1")
    assert [await nodgate.status(it) for it in (asked, later)] == ["approved", "pending"]


async def test_a_bare_yes_picks_none_of_several(nodgate, telegram):
    await nodgate.start()
    ana = telegram.users[0]
    await nodgate.ask()
    await nodgate.ask("make site")
    await telegram.say(ana, ana, "yes")
    await telegram.post(ana, "Nothing was decided")


async def test_a_comment_can_be_sent_to_the_agent_by_whoever_wrote_it(nodgate, chat):
    await nodgate.start({"channels": [f"{chat.name}-group"]})
    (ana, ben, *_), group = chat.users, chat.groups[0]
    asked = await nodgate.ask(tool="refund", arguments={"amount": 900})
    await chat.say(ana, group, "only 600", reply_to=await chat.card(group))
    offer = await chat.card(group, "only 600")

    await chat.tap(ben, offer, "request for changes")
    await chat.say(ana, group, "yes", reply_to=offer)  # means "yes, send it", and must not approve the 900
    assert await nodgate.status(asked) == "pending"
    await chat.tap(ana, offer, "request for changes")
    ended = await nodgate.ended(asked)
    assert (ended["status"], ended["decision"]["note"]) == ("denied", "only 600")


async def test_chinese_words_serve_as_choices_and_as_replies_to_them(nodgate, telegram):
    await nodgate.start(language="zh")
    ana, asked = telegram.users[0], await nodgate.ask(choices=["同意", "驳回"])
    card = await telegram.card(ana)
    assert list(card.buttons)[:2] == ["✅ 同意", "❌ 驳回"]
    await telegram.say(ana, ana, "驳回", reply_to=card)
    assert (await nodgate.details(asked))["votes"][0]["choice"] == "驳回"


async def test_a_bare_english_choice_is_shown_in_the_channels_language(nodgate, telegram):
    await nodgate.start(language="zh")
    await nodgate.ask(choices=["accept", "reject"])
    assert list((await telegram.card(telegram.users[0])).buttons)[:2] == ["✅ 接受", "❌ 驳回"]


async def test_a_mode_can_be_named_in_chinese(nodgate, telegram):
    await nodgate.start(language="zh")
    ana = telegram.users[0]
    await nodgate.ask("ls", session_id="s")
    await telegram.say(ana, ana, "/mode 自动 2小时")
    offer = await telegram.card(ana, "2 小时")
    await telegram.tap(ana, offer, "1.")
    await eventually(lambda: not offer.buttons)
    assert (await nodgate.ask(session_id="s")).cause == "mode"


@pytest.mark.parametrize("chat", ["telegram", "matrix", "wecom"], indirect=True)
async def test_text_for_a_request_that_has_just_ended_decides_no_other(nodgate, chat):
    ana = chat.users[0]
    await nodgate.start()
    first, second = await nodgate.ask("npm install"), await nodgate.ask("make")
    for number, command in enumerate(("npm install", "make"), 1):
        await chat.tap(ana, await chat.card(ana, command), "Deny with reason")
        await chat.post(ana, f"denying #{number}")
    await nodgate.decide(second, who="ben")

    await chat.say(ana, ana, "Use ninja instead")

    assert await nodgate.status(first) == "pending"
    await chat.post(ana, "Too late")


@pytest.mark.parametrize("chat", ["telegram", "wecom"], indirect=True)
async def test_a_no_that_follows_deny_with_reason_answers_no_earlier_question(nodgate, chat):
    ana = chat.users[0]
    await nodgate.start()
    question = await nodgate.call("POST", "/v1/questions", {"question": "Keep the old tables?"})
    await nodgate.ask("make")
    await chat.tap(ana, await chat.card(ana, "old tables"), "Type an answer")
    await chat.post(ana, "answer to #1")
    await chat.tap(ana, await chat.card(ana, "make"), "Deny with reason")
    await chat.post(ana, "denying #2")

    await chat.say(ana, ana, "no")

    assert await nodgate.status(question) == "pending"
