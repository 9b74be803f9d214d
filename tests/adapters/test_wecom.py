"""What is particular to WeCom."""

import asyncio
from dataclasses import replace

import pytest

from adapters.content import Button, Card, Code, File, line
from adapters.events import Ending, Place, Toast
from adapters.interface import DeliveryError
from adapters.wecom import PLATFORM, long_connection
from tests.fakes.chat import eventually
from tests.fakes.wecom_card import text_of

BUTTONS = ((Button("✅ Approve", "a:1", "approve"), Button("Allow npm install for 24 h", "g:1")),)
CARD = Card("🟡 MEDIUM · shop · #42 · npm install zod", (Code("npm install zod"),), BUTTONS)


@pytest.fixture
def platform():
    return PLATFORM


@pytest.fixture
def ana(fake):
    return fake.users[0]


@pytest.fixture
async def post(fake, adapter):
    await adapter.send(Place(fake.groups[0]), CARD)
    return fake.posts[-1]


def keypad_of(post):
    [keypad] = post.raw["cards"].values()
    return keypad


async def test_the_call_comes_first_and_spells_out_each_button_that_is_too_long(fake, post):
    assert [kind for _, kind in fake.messages] == ["markdown", "template_card"]
    assert fake.calls[0][2]["markdown"]["content"].endswith("① `Allow npm install for 24 h`")
    assert text_of(keypad_of(post)) == "🟡 MEDIUM · shop · #42\nnpm install zod"
    assert [it["text"] for it in keypad_of(post)["button_list"]] == ["✅ Approve", "① Allow n…"]


async def test_no_buttons_arrive_when_the_call_did_not(fake, adapter, ana):
    fake.fail("500")
    with pytest.raises(DeliveryError):
        await adapter.send(Place(ana), CARD)
    assert fake.messages == []


async def test_a_tap_on_any_keypad_names_the_one_message(fake, adapter, heard, ana):
    rows = tuple(tuple(Button(f"{r}{c}", f"k:{r}{c}") for c in range(4)) for r in range(2))
    message_id = await adapter.send(Place(ana), replace(CARD, buttons=rows))
    for data in ("k:00", "k:13"):
        await fake.tap(ana, fake.posts[0], data=data)
    assert ([tap.message_id for tap in heard.taps], len(fake.posts[0].raw["cards"])) == ([message_id] * 2, 2)


async def test_a_refusal_changes_only_the_tappers_copy_and_keeps_its_buttons(fake, heard, post, ana):
    heard.answer = lambda tap: Toast("Not you.", refused=True)
    await fake.tap(ana, post, "Approve")
    assert list(post.raw["copies"]) == [ana]
    assert post.raw["copies"][ana]["button_list"] == keypad_of(post)["button_list"]
    assert (len(post.buttons), post.edits) == (2, 0)


async def test_an_ending_takes_everybodys_buttons_even_after_a_restart(
    fake, open_bot, listen, bot, post, ana
):
    toast = Toast("Too late", refused=True, ending=Ending("#42 · npm install zod", "⌛ Expired"))
    heard = await listen(await open_bot(bot), lambda tap: toast)
    await fake.tap(ana, post, "Approve")
    assert (post.buttons, text_of(keypad_of(post))) == ({}, "#42 · npm install zod\n⌛ Expired")

    await fake.tap(ana, post, data=keypad_of(post)["button_list"][0]["key"], wait=False)
    await fake.say(ana, ana, "/status")
    await eventually(lambda: heard.messages)
    assert len(heard.taps) == 1


async def test_an_answer_after_a_restart_comes_in_private_and_leaves_the_buttons(
    fake, open_bot, listen, bot, post, ana
):
    await listen(await open_bot(bot), lambda tap: Toast("Counted. Waiting for ben."))
    await fake.tap(ana, post, "Approve")
    await fake.post(ana, "Counted. Waiting for ben.")
    assert (len(post.buttons), post.raw["copies"]) == (2, {})


@pytest.mark.parametrize("fault", ["500", "lose_reply"])
@pytest.mark.parametrize("interrupted", [False, True])
async def test_a_retry_repeats_the_text_only_if_something_else_came_between(
    fake, adapter, ana, monkeypatch, fault, interrupted
):
    def send_then_fail(*args):
        monkeypatch.undo()
        fake._send(*args)
        fake.fail(fault)

    card = replace(CARD, buttons=(BUTTONS[0][:1],))
    monkeypatch.setattr(fake, "_send", send_then_fail)
    with pytest.raises(DeliveryError):
        await adapter.send(Place(ana), card)
    if interrupted:
        await adapter.send(Place(ana), Card("Other", (line("Other"),)))
    await adapter.send(Place(ana), card)
    assert [kind for _, kind in fake.messages].count("markdown") == (3 if interrupted else 1)
    assert list(fake.posts[-1].buttons) == ["✅ Approve"]


async def test_identifying_and_checking_do_not_evict_whoever_is_listening(fake, open_bot, bot, heard, ana):
    other = await open_bot(bot)
    await other.check_chat(Place(ana))
    await other.check_exclusive()
    assert (bot.subscriptions, heard.task.done()) == (1, False)


async def test_an_eviction_is_named_and_not_fought_at_once(open_bot, bot, heard):
    await (await open_bot(bot)).check_secrets()
    with pytest.raises(DeliveryError, match="Another program") as caught:
        await heard.task
    assert caught.value.permanent


async def test_sending_and_listening_share_one_connection_and_an_early_tap_is_kept(
    fake, adapter, listen, bot, post, ana
):
    tapping = asyncio.create_task(fake.tap(ana, post, "Approve"))
    await asyncio.gather(*(adapter.send(Place(user), CARD) for user in fake.users))
    heard = await listen(adapter)
    await tapping
    assert (len(heard.taps), bot.subscriptions) == (1, 1)


async def test_a_connection_whose_pings_go_unanswered_ends(fake, adapter, listen, monkeypatch):
    heard = await listen(adapter)
    monkeypatch.setattr(long_connection, "PING_INTERVAL", 0.01)
    await fake.disconnect()
    await asyncio.wait([heard.task])
    heard = await listen(adapter)
    await eventually(lambda: [call for call in fake.calls if call[1] == "ping"])
    monkeypatch.setattr(long_connection, "ANSWER_TIME", 0.01)
    monkeypatch.setattr(fake, "_answer", lambda *frame: asyncio.sleep(0))
    with pytest.raises(DeliveryError, match="did not answer"):
        await heard.task


async def test_a_chat_that_never_wrote_is_told_what_to_do(fake, adapter, ana):
    fake.silent_chats.add(ana)
    with pytest.raises(DeliveryError, match="send it /help there"):
        await adapter.send(Place(ana), CARD)


async def test_a_large_file_goes_in_chunks(fake, adapter, ana):
    content = bytes(range(256)) * 5000
    await adapter.upload(Place(ana), File("request-1.txt", content))
    assert (fake.posts[0].raw["name"], fake.posts[0].file) == ("request-1.txt", content)


@pytest.mark.parametrize("typed", ["@nodgate /deny 4", "@my robot\u2005/deny 4", "/deny 4 @nodgate"])
async def test_the_robots_name_is_taken_off_a_groups_message(fake, heard, ana, typed):
    await fake.type(ana, fake.groups[0], typed)
    assert [it.text for it in await eventually(lambda: heard.messages)] == ["/deny 4"]


async def test_a_message_that_was_not_stored_asks_to_be_sent_again(fake, heard, ana):
    async def outage(message):
        raise OSError

    heard.heard = outage
    await fake.say(ana, ana, "/pause")
    await fake.post(ana, "Please try again.")


async def test_our_words_are_escaped_only_where_they_would_be_markup(fake, adapter, ana):
    plain, marked = "#2 · my_agent & co", ["# a", "> b", "_c_ *d* [e](f) <g> &amp;", "---", "1. h"]
    await adapter.send(Place(ana), Card("", tuple(map(line, [plain, *marked]))))
    assert fake.calls[0][2]["markdown"]["content"].startswith(plain)
    assert (fake.posts[0].text.splitlines(), fake.posts[0].live) == ([plain, *marked], [])
