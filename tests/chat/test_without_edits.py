"""A messenger that cannot edit, and whose cards hold little: the real WeCom adapter on its fake."""

import pytest

from storage import messages
from tests.fakes.chat import eventually

pytestmark = [pytest.mark.strict, pytest.mark.parametrize("chat", ["wecom"], indirect=True)]


@pytest.fixture(autouse=True)
def quick(unpaced):
    pass


async def settled(nodgate):
    await eventually(lambda: not nodgate.app.db.read_now(messages.queued_chats))


async def test_a_tap_corrects_its_card_and_the_outcome_is_posted_once(nodgate, chat):
    ana = chat.users[0]
    await nodgate.start()
    asked = await nodgate.ask("npm install zod")
    card = await chat.card(ana, "npm install zod")

    await chat.tap(ana, card, "Approve")

    assert (card.buttons, "Approved by Ana" in card.text) == ({}, True)
    await nodgate.ended(asked)
    await nodgate.call("POST", f"/v1/requests/{asked['id']}/consume")
    await settled(nodgate)
    assert [kind for _, kind in chat.messages] == ["markdown", "template_card", "markdown"]
    assert chat.posts[1].text.startswith("#1 · deployer · npm install zod\n✅ Approved by Ana")


@pytest.mark.parametrize(("outcome", "posts"), [("succeeded", 2), ("failed", 3)])
async def test_only_a_failure_of_the_call_is_worth_another_message(nodgate, chat, outcome, posts):
    await nodgate.start()
    asked = await nodgate.ask()
    await chat.tap(chat.users[0], await chat.card(chat.users[0]), "Approve")
    await settled(nodgate)
    await nodgate.call("POST", f"/v1/requests/{asked['id']}/consume")
    assert (
        await nodgate.call("POST", f"/v1/requests/{asked['id']}/outcome", {"status": outcome})
    ).status == 200
    await settled(nodgate)
    assert len(chat.posts) == posts
    assert ("the call failed" in chat.posts[-1].text) == (outcome == "failed")


async def test_a_stale_card_decides_nothing_and_is_corrected_even_after_a_restart(nodgate, chat):
    ana = chat.users[0]
    await nodgate.start()
    asked = await nodgate.ask()
    card = await chat.card(ana)
    await nodgate.decide(asked, "deny", who="ben", note="Not today")
    await chat.post(ana, "Denied by Ben: Not today")
    await nodgate.restart()
    assert card.buttons

    await chat.tap(ana, card, "Approve")

    await settled(nodgate)
    assert (await nodgate.status(asked), card.buttons, len(chat.posts)) == ("denied", {}, 2)
    assert "Denied by Ben" in card.text


async def test_an_outcome_that_is_held_up_is_not_lost_to_later_news(nodgate, chat):
    await nodgate.start()
    asked = await nodgate.ask()
    await chat.card(chat.users[0])
    await settled(nodgate)
    chat.fail("forbidden", times=None)
    await nodgate.decide(asked)
    await eventually(lambda: nodgate.app.db.read_now(messages.failing))
    chat.heal()
    await nodgate.call("POST", f"/v1/requests/{asked['id']}/consume")
    nodgate.clock.advance(40)
    await settled(nodgate)
    assert len(chat.posts_in(chat.users[0], "Approved by Ana")) == 1


async def test_an_expiry_is_posted_once_for_two_copies_of_a_card(nodgate, chat, clock):
    ana = chat.users[0]
    await nodgate.start()
    await nodgate.ask(timeout="10m")
    await chat.card(ana)
    await chat.say(ana, ana, "/list")
    await chat.tap(ana, await chat.card(ana, "waiting"), "#1")
    await eventually(lambda: len([it for it in chat.posts if "✅ Approve" in it.buttons]) == 2)
    await settled(nodgate)
    clock.advance(601)
    await chat.post(ana, "Expired")
    await settled(nodgate)
    assert len(chat.posts_in(ana, "Expired")) == 1


async def test_in_a_group_a_stranger_and_a_first_vote_change_only_their_own_copies(nodgate, chat):
    ana, ben, stranger, group = *chat.users[:2], chat.users[4], chat.groups[0]
    await nodgate.start({"channels": ["wecom-group"], "quorum": {"medium": 2}})
    asked = await nodgate.ask()
    card = await chat.card(group)
    for user in (stranger, ana):
        await chat.tap(user, card, "Approve")
    await settled(nodgate)
    assert [user for user, _ in chat.whispers] == [stranger, ana]
    assert "1 more needed" in chat.whispers[1][1]
    assert (chat.posts, card.edits) == ([card], 0)

    await chat.tap(ben, card, "Approve")

    assert (await nodgate.status(asked), card.buttons) == ("approved", {})


async def test_a_call_too_long_for_a_message_comes_whole_before_any_button(nodgate, chat):
    await nodgate.start()
    command = "make " + "界" * 5000
    await nodgate.ask(command)
    await chat.card(chat.users[0])
    assert [kind for _, kind in chat.messages] == ["file", "markdown", "template_card"]
    assert command in chat.posts[0].file.decode()


async def test_an_answer_that_a_tap_changes_is_posted_afresh(nodgate, chat):
    ana = chat.users[0]
    await nodgate.start()
    asked = await nodgate.ask()
    await chat.card(ana)
    await chat.say(ana, ana, "/deny all")
    await chat.tap(ana, await chat.card(ana, "then confirm"), "Deny #1")
    await chat.post(ana, "Nothing here is waiting any more.")
    assert await nodgate.status(asked) == "denied"


async def test_a_quoted_yes_decides_nothing_since_it_names_no_card(nodgate, chat):
    ana = chat.users[0]
    await nodgate.start()
    asked = await nodgate.ask()
    await chat.say(ana, ana, "yes", reply_to=await chat.card(ana))
    await chat.card(ana, "then confirm")
    await chat.say(ana, ana, "go ahead")
    await chat.post(ana, "Use a card's buttons")
    await chat.say(ana, ana, "/help")
    assert "reply to a card" not in (await chat.post(ana, "I ask you")).text
    assert await nodgate.status(asked) == "pending"


async def test_a_grant_can_be_undone_on_the_outcome(nodgate, chat):
    ana = chat.users[0]
    await nodgate.start()
    await nodgate.ask("npm install")
    await chat.tap(ana, await chat.card(ana), "Allow")
    outcome = await chat.card(ana, "Approved by Ana")
    assert (await nodgate.ask("npm install"))["status"] == "approved"

    await chat.tap(ana, outcome, "Undo")

    assert (outcome.buttons, "Undone" in outcome.text) == ({}, True)
    assert (await nodgate.ask("npm install"))["status"] == "pending"


async def test_a_reason_is_the_next_message_of_whoever_was_asked_last(nodgate, chat):
    ana, ben, group = *chat.users[:2], chat.groups[0]
    await nodgate.start({"channels": ["wecom-group"]})
    first, second = await nodgate.ask("npm install"), await nodgate.ask("make")
    for number in (1, 2):
        await chat.tap(ana, await chat.card(group, f"#{number}\n"), "Deny with reason")
        await chat.post(group, f"denying #{number}")

    await chat.say(ben, group, "Lunch?")
    await chat.say(ana, group, "Not today")

    assert (await nodgate.ended(second))["decision"]["note"] == "Not today"
    assert await nodgate.status(first) == "pending"


async def test_picks_show_on_the_pickers_copy_and_the_answer_is_posted(nodgate, chat):
    ana = chat.users[0]
    await nodgate.start()
    body = {"question": "Where?", "choices": [f"Region {n}" for n in range(1, 9)], "multiple": True}
    asked = await nodgate.call("POST", "/v1/questions", body)
    await settled(nodgate)
    card = await chat.card(ana)
    for words in ("Region 8", "Region 1", "Send"):
        await chat.tap(ana, card, words)
    assert chat.whispers[-1][1].endswith("☑☐☐☐☐☐☐☑")
    assert (await nodgate.call("GET", f"/v1/questions/{asked['id']}"))["answer"] == ["Region 1", "Region 8"]
    await chat.post(ana, "Answered by Ana: Region 1, Region 8")


@pytest.mark.parametrize("text", ["Aurora", "no"])
async def test_a_typed_answer_is_the_next_message(nodgate, chat, text):
    ana = chat.users[0]
    await nodgate.start()
    asked = await nodgate.call("POST", "/v1/questions", {"question": "What is it called?"})
    await chat.give_reason(ana, await chat.card(ana), text, "Type an answer")
    assert (await nodgate.call("GET", f"/v1/questions/{asked['id']}?wait=20s"))["answer"] == text
    assert "Your next message to me will be your answer" in chat.posts[1].text


async def test_text_goes_where_the_last_button_asked_and_a_notification_is_posted_once(nodgate, chat):
    ana = chat.users[0]
    await nodgate.start()
    sent = await nodgate.call("POST", "/v1/notifications", {"text": "Tests pass.", "listen": "30m"})
    notification = await chat.card(ana, "Tests pass.")
    asked = await nodgate.ask("make")
    await chat.tap(ana, notification, "Reply")
    await chat.give_reason(ana, await chat.card(ana, "make"), "Not today")
    assert (await nodgate.ended(asked))["decision"]["note"] == "Not today"

    await chat.tap(ana, notification, "Reply")
    await chat.say(ana, ana, "Now push it")

    assert (await nodgate.call("GET", f"/v1/notifications/{sent['id']}?wait=20s"))["reply"][
        "text"
    ] == "Now push it"
    await chat.post(ana, "Sent to the agent.")
    await settled(nodgate)
    assert chat.posts_in(ana, "Tests pass.") == [notification]
