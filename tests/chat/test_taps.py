import pytest

from bot.requests import timers
from tests.fakes.chat import eventually


async def whisper(chat, user, words):
    return await eventually(lambda: [text for who, text in chat.whispers if who == user and words in text])


async def test_a_tap_ends_its_own_request_and_edits_every_copy(nodgate, chat):
    await nodgate.start({"channels": [chat.name, f"{chat.name}-group"]})
    older, newer = await nodgate.ask("make a"), await nodgate.ask("make b")
    private, group = await chat.card(chat.users[0], "make b"), await chat.card(chat.groups[0], "make b")

    await chat.tap(chat.users[1], group, "Approve")

    assert (await nodgate.ended(newer))["status"] == "approved"
    assert await nodgate.status(older) == "pending"
    await eventually(
        lambda: all("Approved by Ben · the agent was told" in it.text for it in (private, group))
    )
    assert private.buttons == group.buttons == {}


@pytest.mark.all_capabilities
async def test_a_reason_reaches_the_agent_and_the_same_call_is_then_refused_without_a_card(
    nodgate, chat, clock
):
    await nodgate.start()
    asked = await nodgate.ask()
    await chat.give_reason(chat.users[0], await chat.card(chat.users[0]), "Use the lock file")

    assert (await nodgate.ended(asked))["decision"]["note"] == "Use the lock file"
    again = await nodgate.ask()
    assert (again["status"], again.cause) == ("denied", "denied_before")
    assert "Use the lock file" in again["decision"]["note"]
    assert (await nodgate.details(again))["delivery"] == []
    clock.advance(601)
    assert (await nodgate.ask())["status"] == "pending"


async def test_a_tap_after_the_deadline_approves_nothing_even_if_the_timer_is_late(
    nodgate, chat, clock, monkeypatch
):
    monkeypatch.setattr(timers, "fire", lambda *_: False)
    await nodgate.start()
    asked = await nodgate.ask(timeout="30s")
    card = await chat.card(chat.users[0])
    clock.advance(30)

    await chat.tap(chat.users[0], card, "Approve")

    await whisper(chat, chat.users[0], "Expired")
    await eventually(lambda: "Expired" in card.text)
    assert (await nodgate.events(asked)).count("request.expired") == 1


async def test_repeated_taps_make_one_decision_and_are_told_who_made_it(nodgate, telegram, slack, receiver):
    await nodgate.start({"channels": ["telegram", "slack-group"], "webhook": receiver.url})
    asked = await nodgate.ask()
    card, other = await telegram.card(telegram.users[0]), await slack.card(slack.groups[0])
    approve, deny = card.button("Approve"), other.button("Deny")

    for _ in range(3):
        await telegram.tap(telegram.users[0], card, data=approve)
    await slack.tap(slack.users[1], other, data=deny)

    await whisper(slack, slack.users[1], "Approved by Ana")
    assert (await nodgate.events(asked)).count("vote.cast") == 1
    await receiver.delivery()
    assert len(receiver.deliveries) == 1


async def test_a_stranger_gets_a_private_refusal_which_is_audited(nodgate, chat):
    await nodgate.start({"channels": [f"{chat.name}-group"]})
    asked = await nodgate.ask()
    card = await chat.card(chat.groups[0])

    for words in ("Approve", "Deny with reason", "Allow npm"):
        await chat.tap(chat.users[4], card, words)

    await whisper(chat, chat.users[4], "not an approver")
    assert (await nodgate.events(asked)).count("vote.refused") == 3
    assert await nodgate.status(asked) == "pending"
    assert chat.posts == [card]


@pytest.mark.all_capabilities
async def test_a_tap_on_nothing_does_not_block_the_next_or_come_back(nodgate, chat):
    await nodgate.start()
    asked = await nodgate.ask()
    card = await chat.card(chat.users[0])

    for data in ("unknown:approve", "x", card.button("Approve") + "x"):
        await chat.tap(chat.users[0], card, data=data)
    assert await nodgate.status(asked) == "pending"
    await nodgate.restart()
    await chat.tap(chat.users[0], card, "Approve")

    assert await nodgate.status(asked) == "approved"
    assert (await nodgate.events(asked)).count("vote.cast") == 1


async def test_a_forged_wider_approval_of_a_high_call_is_refused(nodgate, telegram):
    await nodgate.start()
    asked = await nodgate.ask("pm2 restart app")
    card = await telegram.card(telegram.users[0])

    for action in ("approve_all", "grant"):
        await telegram.tap(telegram.users[0], card, data=card.button("Approve").replace("approve", action))

    assert await nodgate.status(asked) == "pending"
    assert (await nodgate.ask())["status"] == "pending"


@pytest.mark.all_capabilities
async def test_a_button_carried_to_another_chat_is_refused(nodgate, chat):
    await nodgate.start({"channels": [chat.name, f"{chat.name}-group"]})
    asked = await nodgate.ask()
    private, group = await chat.card(chat.users[0]), await chat.card(chat.groups[0])

    await chat.tap(chat.users[0], group, data=private.button("Approve"))

    assert await nodgate.status(asked) == "pending"


@pytest.mark.parametrize(
    ("words", "status"),
    [("Yes!", "approved"), ("同意。", "approved"), ("DENY.", "denied"), ("取消", "denied")],
)
async def test_a_reply_of_one_known_word_decides(nodgate, chat, words, status):
    await nodgate.start()
    asked = await nodgate.ask()
    await chat.say(chat.users[0], chat.users[0], words, reply_to=await chat.card(chat.users[0]))
    assert (await nodgate.ended(asked))["status"] == status


async def test_other_replies_decide_nothing_and_an_approvers_are_kept_as_comments(nodgate, chat):
    await nodgate.start({"channels": [f"{chat.name}-group"]})
    asked = await nodgate.ask()
    card = await chat.card(chat.groups[0])
    replies = ["not approved", "yesterday", "不太同意", "yes, but later", "approve?"]

    await chat.say(chat.users[4], chat.groups[0], "yes", reply_to=card)
    await chat.say(chat.users[4], chat.groups[0], "hello", reply_to=card)
    for words in replies:
        await chat.say(chat.users[0], chat.groups[0], words, reply_to=card)

    async def comments():
        found = [it["text"] for it in (await nodgate.details(asked, "messages"))["messages"]]
        return sorted(found) == sorted(replies)

    await eventually(comments)
    assert await nodgate.status(asked) == "pending"
