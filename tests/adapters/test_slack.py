import asyncio
import json
import logging
import re
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from slack_sdk.models.blocks import Block
from slack_sdk.models.views import View

from adapters.content import Button, Card, Code, File, Link, Mention, Moment, Quoted, Words, line
from adapters.events import Form, Place, Sender, Tap, Toast
from adapters.interface import DeliveryError
from adapters.slack import PLATFORM, blocks, payloads, socket_mode
from tests.fakes.chat import eventually
from tests.fakes.slack import FakeSlack, blockkit, sockets

ANA, BEN = FakeSlack.users[:2]
OPS = FakeSlack.groups[0]
BUTTONS = ((Button("✅ Approve", "yes", "approve"), Button("💬 Deny with reason", "why", "deny")),)
CARD = Card("Shell command", (line("Shell command"), Code("npm install")), BUTTONS)
FORM = Form("Deny #42", "Why?", "Deny", "because")


@pytest.fixture
def platform():
    return PLATFORM


def answer_with(heard, *answers):
    """Gives these answers in order, and then plain ones."""
    remaining = iter(answers)
    heard.answer = lambda event: next(remaining, Toast(""))


@pytest.fixture
async def post(fake, adapter):
    await adapter.send(Place(OPS), CARD)
    return fake.posts[-1]


async def failure(call):
    with pytest.raises(DeliveryError) as caught:
        await call
    return caught.value


# Set-up


def test_the_steps_end_with_one_link_that_holds_the_manifest():
    steps, _, link = "\n".join(PLATFORM.setup_steps()).rpartition("\n")
    manifest = json.loads(parse_qs(urlsplit(link).query)["manifest_json"][0])
    assert "socket_mode_enabled" not in steps
    assert manifest["settings"]["socket_mode_enabled"]
    assert manifest["features"]["slash_commands"][0]["command"] == "/approve"


async def test_typing_what_the_invitation_says_hands_over_the_code(fake, adapter, heard):
    invitation = PLATFORM.invitation(await adapter.identify(), "aB_3-x")
    invite, start = re.findall("`(.*?)`", invitation.instruction)
    await fake.say(ANA, OPS, start)
    assert (invite, heard.messages[0].text) == ("/invite @nodgate1", "/start aB_3-x")


def test_a_direct_message_is_named_by_its_person_and_not_by_its_own_id():
    assert re.fullmatch(PLATFORM.chat_id, ANA)
    assert not re.fullmatch(PLATFORM.chat_id, "D0123ABC")


@pytest.mark.parametrize("name", ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"])
async def test_a_wrong_token_is_named(bot, open_bot, name):
    error = await failure(open_bot(replace(bot, secrets=bot.secrets | {name: bot.secrets[name] + "0"})))
    assert error.permanent
    assert f"nodgate vault set {name}" in str(error)


async def test_tokens_of_two_apps_are_refused(fake, bot, open_bot):
    mixed = bot.secrets | {"SLACK_APP_TOKEN": fake.add_bot().secrets["SLACK_APP_TOKEN"]}
    error = await failure(open_bot(replace(bot, secrets=mixed)))
    assert error.permanent
    assert "A0APP1" in str(error) and "A0APP2" in str(error)


async def test_other_programs_variables_change_nothing(fake, bot, open_bot, listen, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET", "SLACK_BOT_TOKEN"):
        monkeypatch.setenv(name, "other")
    async with FakeSlack() as proxy:  # it would fail any request that it was asked to pass on
        monkeypatch.setenv("HTTPS_PROXY", proxy.origin)
        adapter = await open_bot(bot)
        heard = await listen(adapter)
        await adapter.send(Place(OPS), CARD)
        await fake.tap(ANA, fake.posts[0], "Approve")
    assert [tap.data for tap in heard.taps] == ["yes"]
    assert list(tmp_path.iterdir()) == []


async def test_a_missing_scope_turns_off_only_what_needs_it(fake, bot, open_bot, listen):
    bot.scopes -= {"files:write", "channels:history"}
    adapter = await open_bot(bot)
    heard = await listen(adapter)
    await adapter.send(Place(OPS), CARD)
    await fake.tap(ANA, fake.posts[0], "Approve")

    assert [tap.data for tap in heard.taps] == ["yes"]
    assert "files for long calls" in adapter.warning
    assert "lacks files:write, channels:history." in adapter.warning
    assert "lacks channels:history." in await adapter.check_chat(Place(OPS))
    assert "lacks files:write." in str(await failure(adapter.upload(Place(OPS), File("a", b"a"))))
    bot.scopes.remove("chat:write")
    assert "lacks chat:write, files:write" in str(await failure(adapter.identify()))


@pytest.mark.parametrize(
    "code", ["posting_to_channel_denied", "invalid_channel", "is_inactive", "access_denied", "no_permission"]
)
async def test_a_refusal_that_only_a_person_can_lift_is_permanent(fake, adapter, code):
    fake.refuses["chat.postMessage"] = code
    error = await failure(adapter.send(Place(OPS), CARD))
    assert error.permanent
    assert str(error).startswith(f"Slack said {code}. ")


async def test_a_member_of_a_sibling_workspace_counts_and_an_outsider_does_not(fake, bot, open_bot, listen):
    ben = fake.users[1]
    fake.organisation, fake.siblings, fake.outsiders = "E0OURS", {ANA}, {ben}
    adapter = await open_bot(bot)
    heard = await listen(adapter)
    await adapter.send(Place(OPS), CARD)

    for user in (ANA, ben):
        await fake.say(user, OPS, "yes", reply_to=fake.posts[0])
        await fake.tap(user, fake.posts[0], "Approve")
        await fake.say(user, OPS, "/list")

    assert [tap.sender.id for tap in heard.taps] == [ANA, f"{ben}@T0THEIRS"]
    assert [it.sender and it.sender.id for it in heard.messages] == [ANA, ANA, None, None]


async def test_a_chat_is_checked_without_posting(fake, adapter):
    for chat in (*fake.groups, ANA):
        await adapter.check_chat(Place(chat))
    fake.uninvited.add(OPS)
    for chat, step in {OPS: "/invite", "C0NONE": "chat's id", "U0NONE": "active member"}.items():
        error = await failure(adapter.check_chat(Place(chat)))
        assert error.permanent and step in str(error)
    assert fake.posts == []


async def test_a_user_group_gives_its_members(fake, adapter):
    fake.usergroups["S0ONCALL"] = {ANA, BEN}
    assert await adapter.members("S0ONCALL") == {ANA, BEN}
    assert (await failure(adapter.members("S0NONE"))).permanent


# Cards


async def test_our_own_mentions_links_and_times_work_and_pass_the_sdks_parser(fake, adapter):
    spans = (
        Mention(ANA, "ana"),
        Mention("S0ONCALL", "oncall", group=True),
        Link("https://a.test/?a&b", "inbox"),
    )
    card = Card(
        "Hi", (line(Words("Hi", "bold"), *spans), line(), line(Moment(1e9, "soon")), Code("x")), BUTTONS
    )
    await adapter.send(Place(OPS), card)
    post = fake.posts[0]
    assert post.live == [ANA, "S0ONCALL", "https://a.test/?a&b"]
    assert post.raw["blocks"][0]["elements"][0]["elements"][-1]["timestamp"] == 10**9
    assert [Block.parse(block).to_dict() for block in post.raw["blocks"]] == post.raw["blocks"]
    for view in (blocks.home(card), blocks.modal(FORM, "[]")):
        assert View(**view).to_dict() == view


@pytest.mark.parametrize("unit", ["a", "&<>", "同", "😀", '"\\\n'])
@pytest.mark.parametrize(
    "make", [lambda text: Card("x", (Code(text),), BUTTONS), lambda text: Card(text, ())]
)
async def test_the_largest_card_that_fits_can_be_posted_and_updated(fake, adapter, unit, make):
    low, high = 1, 50_000
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if PLATFORM.fits(make(unit * middle)) else (low, middle)
    card = make(unit * low)
    await adapter.edit(Place(OPS), await adapter.send(Place(OPS), card), card)
    assert low > 300
    assert fake.posts[0].text == unit * low


def test_2990_characters_rich_in_markup_fit():
    assert PLATFORM.fits(Card("x", (Code(("&<>" * 1000)[:2990]),), BUTTONS))


texts = st.text("a &<>\n`", max_size=6)
lines = st.lists(st.builds(Words, texts) | st.builds(Quoted, texts), max_size=3).map(
    lambda spans: line(*spans)
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.builds(Card, texts, st.lists(lines | st.builds(Code, texts), max_size=5).map(tuple)))
def test_any_card_is_valid_and_shows_all_its_text(card):
    shown = blockkit.read_message(blocks.message(card))
    said = [b.text if isinstance(b, Code) else "".join(s.text for s in b.spans) for b in card.blocks]
    assert shown.live == []
    assert "".join("".join(said).split()) in "".join(shown.text.split())


async def test_edits_are_limited_across_channels(fake, adapter):
    cards = [(Place(chat), await adapter.send(Place(chat), CARD)) for chat in fake.groups[:2]]
    fake.enforce_rates = True
    for place, sent in cards * 25:
        await adapter.edit(place, sent, CARD)
    assert (await failure(adapter.edit(*cards[0], CARD))).retry_after > 50
    [rate] = [rate for rate in PLATFORM.rates(Place(OPS)) if "edit" in rate.actions]
    assert (rate.count, rate.seconds, rate.per_chat) == (50, 60, False)


# Taps


@pytest.mark.parametrize(("chat", "kind"), [(OPS, "group"), (ANA, "private")])
async def test_a_form_comes_back_as_a_tap_from_the_same_card(fake, adapter, heard, chat, kind):
    sent = await adapter.send(Place(chat), CARD)
    answer_with(heard, Toast("", form=FORM), Toast("Too <late>", refused=True))
    await fake.give_reason(ANA, fake.posts[0], "a &amp; <b>")
    tap = Tap(Sender(ANA, "ana"), Place(chat), kind, sent, "why")
    assert heard.taps == [tap, replace(tap, data="because", text="a &amp; <b>")]
    assert await eventually(lambda: fake.whispers) == [(ANA, "Too <late>")]


async def test_only_a_refusal_is_whispered(fake, heard, post):
    answer_with(heard, Toast("Approved"), Toast("Not yours", refused=True))
    await fake.tap(ANA, post, "Approve")
    await fake.tap("U0STRANGER", post, "Approve")
    assert await eventually(lambda: fake.whispers) == [("U0STRANGER", "Not yours")]


async def test_a_click_is_acknowledged_once_it_is_stored(fake, heard, post):
    heard.open.clear()
    tap = asyncio.create_task(fake.tap(ANA, post, "Approve"))
    await eventually(lambda: heard.taps)
    await fake.emit({"type": "reaction_added"})  # a round trip behind the click, on the same socket
    assert not tap.done()
    heard.open.set()
    await tap


async def test_clicks_are_acknowledged_while_the_web_api_stalls(fake, bot, heard, post):
    fake.spoilable |= {"views.open", "chat.postEphemeral"}
    fake.fail("stall", times=None)
    answer_with(heard, Toast("", form=FORM), Toast("No", refused=True))
    await fake.tap(ANA, post, "Deny with reason")
    await fake.tap(BEN, post, "Approve")
    assert bot.sockets.unacknowledged == 0
    fake.heal()


async def test_an_event_that_was_not_stored_is_not_acknowledged(fake, bot, heard, monkeypatch):
    monkeypatch.setattr(sockets, "ACK_SECONDS", 0.6)
    heard.answer = lambda message: Toast("") if heard.messages[1:] else 1 / 0
    await fake.say(ANA, ANA, "/approve 42")
    first, second = heard.messages
    assert first == second
    assert bot.sockets.unacknowledged == 1


async def test_pairing_is_acknowledged_at_once_and_answered_when_it_is_done(fake, bot, heard):
    heard.answer = lambda message: Toast("Paired")
    heard.open.clear()
    await fake.say(ANA, ANA, "/start ngc_0")
    assert (bot.sockets.unacknowledged, fake.whispers) == (0, [])
    heard.open.set()
    await eventually(lambda: fake.whispers == [(ANA, "Paired")])


async def test_the_home_page_is_published_again_after_a_tap(fake, heard):
    home = await fake.open_home(ANA)
    assert home.text == "Home"
    answer_with(heard, Toast("", form=FORM), Toast("Expired", refused=True))
    trigger = await fake.tap(ANA, home, data="why")
    await eventually(lambda: trigger in home.bot.forms)
    await fake.submit(ANA, home.bot, trigger, "no")
    await eventually(lambda: home.edits)
    assert heard.taps[1] == Tap(Sender(ANA, "ana"), Place(ANA), "private", None, "because", "no")
    assert home.text == "Expired\n\nHome"


async def test_nobody_from_another_workspace_passes_as_a_listed_person(fake, heard, post):
    fake.outsiders.add(ANA)
    answer_with(heard, Toast("", form=FORM), Toast("Not yours", refused=True))
    await fake.give_reason(ANA, post, "no")
    await fake.say(ANA, OPS, "yes", reply_to=post)
    await fake.say(ANA, OPS, "/approve 42")
    await fake.say(BEN, OPS, "yes", reply_to=post)
    reply, command, colleague = heard.messages
    assert [re.fullmatch(PLATFORM.user_id, tap.sender.id) for tap in heard.taps] == [None, None]
    assert (reply.sender, command.sender, colleague.sender.id) == (None, None, BEN)
    assert await eventually(lambda: fake.whispers) == [(ANA, "Not yours")]


# Messages


@pytest.mark.parametrize(
    "text", ["/approve", "/approve 42", "/approve deny 42 a <b> &lt; c", "/approve start"]
)
async def test_a_command_arrives_as_typed(fake, heard, text):
    answer_with(heard, Toast("<!here> ok"))
    await fake.say(ANA, OPS, text)
    await fake.say(ANA, ANA, text)
    assert [(m.text, m.place.chat, m.kind, m.answerable) for m in heard.messages] == [
        (text, OPS, "group", True),
        (text, ANA, "private", True),
    ]
    assert fake.whispers == [(ANA, "<!here> ok")]


@pytest.mark.parametrize("chat", [OPS, ANA])
async def test_a_reply_names_its_card_and_arrives_as_typed(fake, adapter, heard, chat):
    sent = await adapter.send(Place(chat), CARD)
    await fake.say(ANA, chat, "a <b> &amp; https://x.test/?a=1&b=2", reply_to=fake.posts[0])
    [reply] = heard.messages
    assert (reply.text, reply.reply_to, reply.place) == (
        "a <b> &amp; https://x.test/?a=1&b=2",
        sent,
        Place(chat),
    )


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("<http://x.test|x.test> <mailto:a@x.test|a@x.test>", "x.test a@x.test"),
        ("<https://x.test|this>", "this (https://x.test)"),
        ("<@U1> <@U1|ana> <#C1|ops> <!here> <!subteam^S1|@oncall>", "@U1 @ana #ops @here @oncall"),
    ],
)
def test_slacks_markup_is_undone(sent, typed):
    assert payloads.unescape(sent) == typed


@pytest.mark.parametrize("text", ["hello", "/approve list"])
async def test_a_redelivered_message_keeps_its_id(fake, heard, text):
    await fake.say(ANA, ANA, text)
    await fake.redeliver()
    await fake.say(ANA, ANA, text)
    first, again, other = heard.messages
    assert first.id == again.id != other.id


async def test_what_no_person_said_to_us_is_acknowledged_and_ignored(fake, bot, heard):
    direct = {"type": "message", "user": ANA, "channel": f"D{ANA}", "ts": "2.0", "text": "yes"}
    for event in (
        direct | {"bot_id": "B1"},
        direct | {"app_id": "A1"},
        direct | {"user": bot.id, "bot_id": f"B{bot.id}"},
        {"type": "message", "subtype": "message_changed", "channel": f"D{ANA}", "message": direct},
        direct | {"channel": OPS},
        direct | {"channel": OPS, "thread_ts": "1.0", "parent_user_id": BEN},
        {"type": "app_home_opened", "user": ANA, "tab": "messages"},
        {"type": "reaction_added", "user": ANA},
    ):
        await fake.emit(event)
    assert (heard.messages, bot.homes, bot.sockets.unacknowledged) == ([], {}, 0)


# The socket


@pytest.mark.parametrize("reason", ["warning", "refresh_requested"])
async def test_a_refresh_opens_the_next_socket_before_the_old_one_closes(fake, bot, heard, post, reason):
    [old] = bot.sockets.live()
    await old.socket.send_json({"type": "disconnect", "reason": reason})
    await eventually(lambda: bot.sockets.opened == 2)
    new = bot.sockets.live()[-1]
    new.silent = True  # so that the click takes the old socket
    await fake.tap(ANA, post, "Approve")
    new.silent = False
    await old.socket.close()
    await fake.refresh()
    await fake.tap(BEN, post, "Approve")
    assert [tap.sender.id for tap in heard.taps] == [ANA, BEN]
    assert (bot.sockets.opened, bot.sockets.unacknowledged, heard.task.done()) == (3, 0, False)


async def test_a_silent_socket_is_noticed(fake, adapter, listen, monkeypatch):
    monkeypatch.setattr(socket_mode, "HEARTBEAT_SECONDS", 0.4)
    heard = await listen(adapter)
    fake.silence()
    assert not (await failure(heard.task)).permanent


async def test_neither_a_token_nor_a_secret_address_is_logged(fake, bot, adapter, listen, caplog):
    caplog.set_level(logging.DEBUG)
    heard = await listen(adapter)
    await fake.say(ANA, OPS, "/approve start c0de")
    fake.spoilable.add("apps.connections.open")
    fake.fail("500")
    error = await failure(adapter.listen(heard))
    assert (error.__cause__, error.__context__) == (None, None)
    for secret in (*bot.secrets.values(), "/link/", "/respond/", "c0de"):
        assert secret not in caplog.text + str(error)


async def test_a_revoked_token_ends_listening_for_good(fake, bot, adapter, heard):
    fake.revoke(bot)
    assert not (await failure(heard.task)).permanent
    assert (await failure(adapter.listen(heard))).permanent


async def test_switching_socket_mode_off_says_so(fake, heard):
    await fake.refresh(reason="link_disabled")
    error = await failure(heard.task)
    assert error.permanent and "Socket Mode" in str(error)


async def test_a_click_in_hand_outlives_its_socket(fake, heard, post):
    heard.open.clear()
    answer_with(heard, Toast("Expired", refused=True))
    tap = asyncio.create_task(fake.tap(ANA, post, "Approve"))
    await eventually(lambda: heard.taps)
    await fake.disconnect()
    await failure(heard.task)
    heard.open.set()
    assert await eventually(lambda: fake.whispers) == [(ANA, "Expired")]
    tap.cancel()


# The fake itself


def section(text):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}}


@pytest.mark.parametrize(
    "message",
    [
        {"blocks": [section("x" * 3001)]},
        {"blocks": [section("x" * 3000)] * 4},
        {"blocks": [{"type": "divider"}] * 51},
        {"blocks": [{"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": []}]}]},
        blocks.message(replace(CARD, buttons=((Button("x" * 76, "x"),),))),
        blocks.message(replace(CARD, summary="&" * 801)),
    ],
)
def test_the_fake_refuses_what_slack_refuses(message):
    with pytest.raises(blockkit.Refused):
        blockkit.read_message(message, text_limit=4000)


def test_the_fake_sees_what_would_ping_or_link():
    shown = blockkit.read_message({"text": "<!channel>", "blocks": [section("@here https://x.test")]})
    assert shown.live == ["!channel", "https://x.test", "@here", "preview of https://x.test"]


async def test_the_fake_opens_one_form_for_one_click(fake, bot, heard, post, caplog):
    heard.answer = lambda tap: Toast("", form=FORM)
    trigger = await fake.tap(ANA, post, "Deny with reason")
    await eventually(lambda: trigger in bot.forms)
    await fake.redeliver()
    await eventually(lambda: "exchanged_trigger_id" in caplog.text)
