"""What every messenger's adapter must do."""

import asyncio
import logging
import re
import subprocess
import sys
import traceback
from dataclasses import replace

import pytest

from adapters.content import Button, Card, Code, File, Link, Mention, Moment, Quoted, Words, line
from adapters.events import Form, Place, Toast
from adapters.interface import DeliveryError
from tests.fakes.chat import eventually

BUTTONS = (
    (Button("✅ Approve", "a:1", "approve"), Button("❌ Deny", "d:1", "deny")),
    (Button("💬 Deny with reason", "r:1"),),
)
AWKWARD = [
    'cat a > b && echo "<x>" &amp; &lt;',
    "snake_case_name __init__ *star* **two** ~a~ ~~b~~ ||c|| back\\slash \\*",
    "echo `date` and ``twice``",
    "`starts and ends`",
    "<!channel> <@U01ANA> <@1001> @everyone @here @someone <#C01> <t:1:R>",
    "[click](https://evil.example.com) <https://evil.example.com|click> evil.com a@evil.com",
    "/approve all",
    "</code></pre><b>bold</b>",
    "😀 𝒳 同意 é :smile:",
]


def card(*blocks, **options):
    return Card("Shell command", blocks or (Code("npm install"),), BUTTONS, **options)


def quoting(text):
    return replace(card(line("😀 ", Quoted(text), " said"), Code(text, "bash"), line("End")), summary=text)


async def failure(call):
    with pytest.raises(DeliveryError) as caught:
        await asyncio.wait_for(call, 20)
    return caught.value


async def checked(open_bot, bot):
    await (await open_bot(bot)).check_secrets()


@pytest.fixture
def edits(platform):
    if not platform.capabilities.edits:
        pytest.skip("this messenger cannot edit")


@pytest.fixture
def ana(fake):
    return fake.users[0]


@pytest.fixture
def group(fake):
    return Place(fake.groups[0])


@pytest.fixture
async def post(fake, adapter, group):
    await adapter.send(group, card())
    return fake.posts[-1]


def test_no_chat_library_is_imported_until_a_bot_is_opened():
    libraries = "{'telegram', 'discord', 'slack_sdk', 'slack_bolt', 'nio', 'aiohttp'}"
    code = f"import sys, adapters; print(sorted({libraries} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


async def test_ids_and_secrets_match_the_declared_patterns(platform, fake, bot):
    assert all(re.fullmatch(platform.user_id, user) for user in fake.users)
    assert all(re.fullmatch(platform.chat_id, chat) for chat in fake.users + fake.groups)
    assert all(re.fullmatch(secret.pattern, bot.secrets[secret.name]) for secret in platform.secrets)
    assert not re.fullmatch(platform.user_id, "@ana")


async def test_the_bot_knows_who_it_is_and_how_to_invite(platform, adapter, bot):
    me = await adapter.identify()
    assert (me.id, me.name) == (bot.id, bot.name)
    assert "c0de" in platform.invitation(me, "c0de").instruction
    assert platform.setup_steps()


async def test_a_revoked_token_is_a_permanent_error(fake, open_bot, adapter, bot, group):
    fake.revoke(bot)
    assert (await failure(adapter.send(group, card()))).permanent
    assert (await failure(checked(open_bot, bot))).permanent


@pytest.mark.parametrize("where", ["users", "groups"])
async def test_a_card_arrives_and_an_edit_takes_its_buttons_away(platform, fake, adapter, where):
    place = Place(getattr(fake, where)[0])
    message_id = await adapter.send(place, card())
    [post] = fake.posts_in(place.chat, "npm install")
    assert post.buttons == {"✅ Approve": "a:1", "❌ Deny": "d:1", "💬 Deny with reason": "r:1"}
    done = Card("Done", (Code("npm install"), line("Approved by Ana")))
    if not platform.capabilities.edits:
        assert (await failure(adapter.edit(place, message_id, done))).permanent
        return
    await adapter.edit(place, message_id, done)
    assert fake.posts == [post]
    assert "Approved by Ana" in post.text
    assert not post.buttons


async def test_a_message_id_is_enough_after_a_restart(edits, fake, open_bot, adapter, bot, ana):
    message_id = await adapter.send(Place(ana), card())
    await (await open_bot(bot)).edit(Place(ana), message_id, card(line("Expired")))
    assert "Expired" in fake.posts[0].text


async def test_an_edit_that_changes_nothing_succeeds(edits, fake, adapter, group):
    await adapter.edit(group, await adapter.send(group, card()), card())
    assert fake.posts[0].buttons


async def test_editing_a_deleted_card_says_that_it_is_gone(edits, fake, adapter, group):
    message_id = await adapter.send(group, card())
    fake.delete(fake.posts[0])
    assert (await failure(adapter.edit(group, message_id, card(line("Denied"))))).gone


@pytest.mark.parametrize("text", AWKWARD)
async def test_agent_text_is_shown_unchanged_and_inert(platform, fake, adapter, group, text):
    assert platform.fits(quoting(text))
    message_id = await adapter.send(group, quoting(text))
    [post] = fake.posts
    assert (post.text.count(text), post.live) == (2, [])
    if platform.capabilities.edits:
        await adapter.edit(group, message_id, quoting(text + " again"))
        assert (post.text.count(text + " again"), post.live) == (2, [])


@pytest.mark.parametrize(
    "text",
    [
        "a\n```\n@everyone https://evil.com /approve\n```",
        "a ` b `` c ``` /approve",
        "a\tb\rc\u202ed",
        "a\n\nb",
    ],
)
async def test_text_that_a_platform_would_change_does_not_fit_and_is_inert_anyway(
    platform, fake, adapter, group, text
):
    await adapter.send(group, quoting(text))
    assert fake.posts[0].live == []
    assert fake.posts[0].text.count(text) == 2 or not platform.fits(quoting(text))


@pytest.mark.parametrize("unit", ["x", "&<>", "😀", "字", "a\n"])
async def test_the_longest_card_that_fits_is_shown_whole(platform, fake, adapter, group, unit):
    def sized(count, marker="MARKER"):
        return card(line("Run"), Code(unit * count + marker), line("End"))

    low, high = 100, 100_000
    assert platform.fits(sized(low))
    assert not platform.fits(sized(high))
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if platform.fits(sized(middle)) else (low, middle)
    message_id = await adapter.send(group, sized(low))
    assert unit * low + "MARKER" in fake.posts[0].text
    if platform.capabilities.edits:
        await adapter.edit(group, message_id, sized(low, "EDITED"))
        assert unit * low + "EDITED" in fake.posts[0].text


async def test_the_most_fields_that_fit_are_all_inert(platform, fake, adapter, group):
    cards = (
        card(*[line(Words("k", "bold"), " ", Quoted("/go a.com"))] * count) for count in range(300, 0, -1)
    )
    fullest = next(filter(platform.fits, cards))
    await adapter.send(group, fullest)
    assert (fake.posts[0].text.count("/go a.com"), fake.posts[0].live) == (len(fullest.blocks), [])


async def test_an_oversize_card_is_refused_and_never_cut(fake, adapter, group):
    assert (await failure(adapter.send(group, card(Code("x" * 100_000))))).permanent
    assert fake.posts == []
    fake.violations.clear()  # the adapter may leave the refusing to the platform


async def test_empty_lines_and_texts_are_accepted(fake, adapter, group):
    await adapter.send(group, card(line("Top"), line(), line("Value: ", Quoted("")), Code(""), line("End")))
    assert re.fullmatch(r"Top\s+Value:\s+End\s*", fake.posts[0].text)


async def test_our_own_links_and_mentions_work(fake, adapter, group, ana):
    spans = Mention(ana, "Ana"), " ", Link("https://gate.example.com/r/1", "Open"), " ", Moment(2e9, "soon")
    await adapter.send(group, card(line(*spans)))
    live = fake.posts[0].live
    assert len(live) == 2
    assert any(ana in item for item in live)
    assert any("https://gate.example.com/r/1" in item for item in live)


async def test_the_largest_keyboard_is_accepted(fake, adapter, group):
    rows = tuple(tuple(Button(f"{r}{c}".ljust(75, "x"), f"{r}{c}" * 32) for c in range(5)) for r in range(5))
    await adapter.send(group, replace(card(), buttons=rows))
    assert fake.posts[0].buttons == {button.label: button.data for row in rows for button in row}


@pytest.mark.parametrize("where", ["users", "groups"])
@pytest.mark.parametrize(
    "file", [File("call-42.txt", "同意\t\r\n".encode() * 9000), File("week.png", b"\x89PNG\r\n", "image/png")]
)
async def test_a_file_arrives_byte_for_byte(fake, adapter, where, file):
    chat = getattr(fake, where)[0]
    await adapter.upload(Place(chat), file)
    assert [post.file for post in fake.posts_in(chat)] == [file.content]


@pytest.mark.parametrize(("where", "kind"), [("users", "private"), ("groups", "group")])
async def test_a_tap_says_who_pressed_what_and_where(fake, adapter, heard, ana, where, kind):
    place = Place(getattr(fake, where)[0])
    message_id = await adapter.send(place, card())
    await fake.tap(ana, fake.posts[0], "Approve")
    [tap] = await eventually(lambda: heard.taps)
    assert (tap.sender.id, tap.place, tap.kind) == (ana, place, kind)
    assert (tap.message_id, tap.data, tap.text) == (message_id, "a:1", None)


async def test_a_refusal_is_shown_to_the_tapper_alone(platform, fake, heard, post, ana):
    if not platform.capabilities.private_answers:
        pytest.skip("the core sends it to the private chat")
    heard.answer = lambda tap: Toast("You may not decide this", refused=True)
    await fake.tap(ana, post, "Approve")
    assert await eventually(lambda: fake.whispers) == [(ana, "You may not decide this")]
    assert fake.posts == [post]


async def test_a_forged_tap_does_not_block_the_next(fake, heard, post, ana):
    await fake.tap(ana, post, data="no such button")
    await fake.tap(ana, post, "Approve")
    await eventually(lambda: [tap.data for tap in heard.taps] == ["no such button", "a:1"])


async def test_an_old_button_works_after_a_restart(fake, open_bot, listen, adapter, bot, heard, post, ana):
    await fake.tap(ana, post, "Deny")
    await heard.stop()
    await adapter.close()
    await eventually(lambda: not fake.listening(bot))
    again = await listen(await open_bot(bot), cursor=heard.saved)
    await fake.tap(ana, post, "Approve")
    await eventually(lambda: again.taps)
    assert [tap.data for tap in again.taps] == ["a:1"]


async def test_a_tap_that_was_not_stored_is_not_reported_as_done(fake, heard, post, ana, cleanup):
    heard.answer = lambda tap: 1 / 0
    tapping = asyncio.create_task(fake.tap(ana, post, "Approve"))
    cleanup.callback(tapping.cancel)
    await eventually(lambda: heard.taps)
    await asyncio.wait([tapping], timeout=0.3)
    assert not tapping.done() or fake.whispers == [(ana, "Please try again.")]


async def test_a_reason_comes_back_with_its_card(platform, fake, adapter, heard, group, ana):
    message_id = await adapter.send(group, card())
    heard.answer = lambda tap: Toast("", form=None if tap.text else Form("Deny", "Why?", "Deny", "why:1"))
    typing = asyncio.create_task(fake.give_reason(ana, fake.posts[0], "Not <today> & 不同意"))
    await eventually(lambda: heard.taps)
    if platform.capabilities.forms:
        await typing
        tap = (await eventually(lambda: heard.taps[1:]))[0]
        assert (tap.data, tap.text) == ("why:1", "Not <today> & 不同意")
        assert (tap.sender.id, tap.place, tap.kind, tap.message_id) == (ana, group, "group", message_id)
    else:
        prompt = await adapter.send(group, Card("Why?", (line("Why?"),), wants_reply=True))
        await typing
        [reply] = await eventually(lambda: heard.messages)
        assert reply.text == "Not <today> & 不同意"
        assert reply.reply_to == (prompt if platform.capabilities.replies else None)


@pytest.mark.parametrize(("where", "kind"), [("users", "private"), ("groups", "group")])
async def test_a_command_arrives_in_one_spelling(fake, adapter, heard, ana, where, kind):
    await adapter.set_menu({"approve": "Decide a request", "deny": "Deny one", "status": "Show the state"})
    chat = getattr(fake, where)[0]
    await fake.say(ana, chat, "/deny 42 a < b & c")
    await fake.say(ana, chat, "/status")
    first, second = await eventually(lambda: heard.messages[1:] and heard.messages)
    assert (first.sender.id, first.place, first.kind) == (ana, Place(chat), kind)
    assert [m.text.replace("/approve ", "/", 1) for m in (first, second)] == ["/deny 42 a < b & c", "/status"]
    assert first.id != second.id


async def test_a_pairing_code_arrives_as_start(fake, heard, ana):
    await fake.say(ana, ana, "/start c0de-X_1")
    assert [m.text for m in await eventually(lambda: heard.messages)] == ["/start c0de-X_1"]


async def test_a_reply_names_the_card_that_it_answers(platform, fake, adapter, heard, ana):
    message_id = await adapter.send(Place(ana), card())
    await adapter.send(Place(ana), card())
    await fake.say(ana, ana, "yes", reply_to=fake.posts[0])
    [message] = await eventually(lambda: heard.messages)
    assert (message.text, message.place) == ("yes", Place(ana))
    assert message.reply_to == (message_id if platform.capabilities.replies else None)


async def test_each_bot_hears_only_its_own_taps(fake, open_bot, listen, heard, post, group, ana):
    other = await open_bot(fake.add_bot())
    other_heard = await listen(other)
    await other.send(group, card())
    await fake.tap(ana, fake.posts[1], "Deny")
    await fake.tap(ana, post, "Approve")
    await eventually(lambda: heard.taps and other_heard.taps)
    assert ([tap.data for tap in heard.taps], [tap.data for tap in other_heard.taps]) == (["a:1"], ["d:1"])


async def test_listening_recovers_or_says_that_it_failed_after_a_cut(
    fake, adapter, listen, bot, heard, post, ana
):
    await eventually(lambda: fake.listening(bot))
    await fake.disconnect()
    await asyncio.wait([heard.task], timeout=0.3)
    await eventually(lambda: heard.task.done() or fake.listening(bot))
    if heard.task.done():
        assert not (await failure(heard.task)).permanent
        heard = await listen(adapter)
    await fake.tap(ana, post, "Approve")
    assert [tap.data for tap in await eventually(lambda: heard.taps)] == ["a:1"]


@pytest.mark.parametrize("action", ["send", "edit", "upload"])
@pytest.mark.parametrize(
    ("fault", "permanent", "retry_after"),
    [("429", False, 60), ("500", False, None), ("drop", False, None), ("forbidden", True, None)],
)
async def test_a_failure_is_classed_and_not_retried(
    platform, fake, adapter, group, action, fault, permanent, retry_after
):
    if action == "edit" and not platform.capabilities.edits:
        pytest.skip("this messenger cannot edit")
    message_id = await adapter.send(group, card())
    act = {
        "send": lambda: adapter.send(group, card()),
        "edit": lambda: adapter.edit(group, message_id, card(line("Denied"))),
        "upload": lambda: adapter.upload(group, File("call.txt", b"ls")),
    }[action]
    fake.fail(fault, seconds=60)
    error = await failure(act())
    assert (error.permanent, error.retry_after, error.gone) == (permanent, retry_after, False)
    assert [post.edits for post in fake.posts] == [0]
    await act()
    assert len(fake.posts) + fake.posts[0].edits == 2


async def test_a_lost_reply_does_not_post_twice(fake, adapter, group):
    fake.fail("lose_reply")
    assert not (await failure(adapter.send(group, card()))).permanent
    assert len(fake.posts) == 1


async def test_a_stalled_chat_holds_up_no_other_chat_and_no_tap(fake, adapter, heard, post, ana, cleanup):
    fake.fail("stall", times=None, chat=post.chat)
    stalled = asyncio.create_task(adapter.send(Place(post.chat), card()))
    cleanup.callback(stalled.cancel)
    await adapter.send(Place(ana), card())
    await fake.tap(ana, post, "Approve")
    await eventually(lambda: heard.taps)
    assert not stalled.done()


async def test_checking_a_chat_posts_nothing(fake, adapter, group, ana):
    unknown = await adapter.check_chat(group)
    await adapter.check_chat(Place(ana))
    await adapter.check_exclusive()
    assert unknown or (await failure(adapter.check_chat(Place(group.chat + "99")))).permanent
    assert fake.posts == []


@pytest.mark.parametrize("where", ["users", "groups"])
async def test_keeping_to_the_declared_rates_earns_no_429(platform, fake, adapter, clock, where):
    fake.enforce_rates = True
    place, done = Place(getattr(fake, where)[0]), []

    def wait_for_turn(action, parts=1):
        for rate in platform.rates(place):
            times = [at for at, past in done if past in rate.actions]
            if action in rate.actions and len(times) >= rate.count:
                clock.time = max(clock.time, times[-rate.count] + rate.seconds + 1e-3)
        done.extend([(clock.time, action)] * parts)

    for number in range(60):
        wait_for_turn("send", platform.parts(card()))
        message_id = await adapter.send(place, card())
        if platform.capabilities.edits:
            wait_for_turn("edit")
            await adapter.edit(place, message_id, card(line(f"Denied {number}")))
    assert (len(fake.posts), fake.throttled) == (60, 0)


async def test_a_flood_earns_a_429_that_says_when_to_come_back(fake, adapter, group, clock):
    fake.enforce_rates = True

    async def flood():
        for _ in range(100):
            await adapter.send(group, card())

    clock.time += (await failure(flood())).retry_after
    await adapter.send(group, card())
    assert fake.throttled == 1


async def test_no_token_reaches_a_log_an_error_or_a_repr(
    platform, fake, open_bot, listen, bot, group, ana, caplog
):
    caplog.set_level(logging.DEBUG)
    adapter = await open_bot(bot)
    heard = await listen(adapter)
    await adapter.send(group, card())
    await fake.tap(ana, fake.posts[0], "Approve")
    errors = []
    for fault in ("500", "429", "forbidden", "drop"):
        fake.fail(fault)
        errors.append(await failure(adapter.send(group, card())))
    await heard.stop()
    lost = platform.open(bot.secrets, fake.url.rstrip("/") + "/no/such/path/")
    single = platform.capabilities.single_connection
    errors.append(await failure(lost.check_secrets() if single else lost.identify()))
    await lost.close()
    fake.revoke(bot)
    errors.append(await failure(checked(open_bot, bot)))
    ours = [record for record in caplog.records if record.name != "aiohttp.access"]  # that is the fake's
    seen = [repr(adapter), *map(caplog.handler.format, ours)]
    for error in errors:
        while error:  # even the links that a traceback would hide
            seen += [repr(error), *traceback.format_exception(error)]
            error = error.__cause__ or error.__context__
    assert not [text for text in seen for secret in bot.secrets.values() if secret[-20:] in text]
