"""What is particular to Matrix."""

# ruff: noqa: F811

import asyncio
from dataclasses import replace

import pytest

from adapters.content import Button, Card, File, line
from adapters.events import Place
from adapters.interface import DeliveryError
from tests.adapters.conftest import adapter, bot, cleanup, heard, listen, open_bot  # noqa: F401
from tests.adapters.test_contract import ana, card, failure, group, post  # noqa: F401
from tests.fakes.chat import eventually

ENCRYPTED = [{"type": "m.room.encryption", "content": {"algorithm": "m.megolm.v1.aes-sha2"}}]


def text(words, **more):
    return {"msgtype": "m.text", "body": words, **more}


def said_in(synapse, user, room):
    events = synapse.call(user, "GET", "rooms", room, "messages", query="?dir=b&limit=100")["chunk"]
    return [event for event in events if event["type"] in ("m.room.message", "m.reaction")]


def offering(*buttons):
    return Card("Pick", (line("Pick"),), (buttons,))


async def test_the_bot_puts_each_reaction_under_its_card(synapse, post, ana):
    room, event = post.id.split()

    def keys():
        relations = [it["content"].get("m.relates_to", {}) for it in said_in(synapse, ana, room)]
        return {it["key"] for it in relations if it.get("event_id") == event}

    await eventually(lambda: keys() == {"✅", "❌", "💬"})


async def test_a_reaction_made_while_down_is_heard_once_however_much_followed(
    synapse, fake, bot, heard, post, ana, adapter, listen
):
    await eventually(lambda: fake.listening(bot))
    await heard.stop()
    room, _ = post.id.split()
    fake.redact(fake.users[1], room, fake.react(fake.users[1], post, "❌"))
    fake.react(ana, post, "✅\ufe0f")
    for number in range(270):  # more than a poll and a page hold together
        last = synapse.send(fake.users[2], room, "m.room.message", text(f"chatter {number}"))

    again = await listen(adapter, cursor=heard.saved)

    await fake.read_by(bot, last)
    assert [(tap.sender.id, tap.data) for tap in again.taps] == [(ana, "a:1")]
    await again.stop()
    third = await listen(adapter, cursor=again.saved)
    await fake.say(ana, room, "/status")
    assert third.taps == []


async def test_only_a_reaction_to_our_own_original_counts(synapse, fake, adapter, heard, post, group, ana):
    room, event = post.id.split()
    eli, relation = fake.users[4], {"rel_type": "m.replace", "event_id": event}
    copy = synapse.send(eli, room, "m.room.message", post.raw)
    await adapter.edit(group, post.id, card(line("Edited")))
    swapped = post.raw | {"org.nodgate.offer": {"chat": room, "reactions": {"❌": "a:1"}}}
    foreign_edit = synapse.send(
        eli, room, "m.room.message", text("*", **{"m.new_content": swapped, "m.relates_to": relation})
    )

    for target in (copy, post.edit_id, foreign_edit):
        relation = {"rel_type": "m.annotation", "event_id": target, "key": "✅"}
        synapse.send(ana, room, "m.reaction", {"m.relates_to": relation})
    fake.react(ana, post, "👍")
    await fake.tap(ana, post, "Deny")

    assert [tap.data for tap in heard.taps] == ["d:1"]


async def test_a_reaction_to_a_removed_card_counts_for_nothing(fake, adapter, heard, post, group, ana):
    await adapter.send(group, offering(Button("Other", "o:1", "approve")))
    fake.delete(post)
    fake.react(ana, post, "✅")
    await fake.tap(ana, fake.posts[-1], "Other")
    assert [tap.data for tap in heard.taps] == ["o:1"]


async def test_a_reaction_keeps_its_meaning_when_the_card_changes(fake, adapter, heard, group, ana):
    first = await adapter.send(group, offering(Button("Revoke 1", "r:1", "deny"), Button("More", "m:1")))
    await adapter.edit(group, first, offering(Button("Revoke 2", "r:2", "deny"), Button("More", "m:1")))
    await adapter.edit(group, first, offering(Button("Revoke 3", "r:3", "deny")))
    [post] = fake.posts

    for key in ("❌", "1️⃣", "2️⃣", "3\u20e3"):
        await fake.read_by(post.bot, fake.react(ana, post, key))

    assert [tap.data for tap in heard.taps] == ["r:1", "m:1", "r:2", "r:3"]


async def test_the_check_mark_picks_nothing_where_two_choices_approve(fake, adapter, heard, group, ana):
    await adapter.send(
        group, offering(Button("✅ Staging", "s", "approve"), Button("✅ Live", "l", "approve"))
    )
    fake.react(ana, fake.posts[0], "✅")
    await fake.tap(ana, fake.posts[0], "Live")
    assert [tap.data for tap in heard.taps] == ["l"]


async def test_a_label_is_as_inert_as_the_call(fake, adapter, group):
    label = "<a href='https://evil.com'>evil.com</a> @room"
    await adapter.send(group, replace(offering(Button(label, "x")), silent=True))
    [post] = fake.posts
    assert (post.buttons, post.live, post.silent) == ({label: "x"}, [], True)
    assert post.raw["m.mentions"] == {"user_ids": []}


async def test_odd_events_and_edits_are_passed_over(synapse, fake, bot, heard, post, ana):
    room, event = post.id.split()
    reply = {"m.in_reply_to": {"event_id": event}}
    old = synapse.send(ana, room, "m.room.message", text("hello"))
    for content in (
        text("!status\0"),
        text("!status", **{"m.relates_to": {"m.in_reply_to": 5}}),
        text("!status") | {"msgtype": "m.notice"},
        text("!status@other:example.test"),
        text("yes", **{"m.relates_to": reply | {"rel_type": "m.replace", "event_id": old}}),
        text("> <@bot> Approve?\n> yes\n\nno", **{"m.relates_to": reply}),
        text("in a thread", **{"m.relates_to": {"rel_type": "m.thread", "event_id": event}}),
        text(f"!deny@{bot.id[1:]} 4"),
    ):
        last = synapse.send(ana, room, "m.room.message", content)

    await fake.read_by(bot, last)

    assert [(it.text, it.reply_to) for it in heard.messages] == [
        ("no", post.id),
        ("in a thread", post.id),
        ("/deny 4", None),
    ]


async def test_of_a_rooms_past_only_a_pairing_code_is_heard(synapse, fake, bot, heard, ana):
    room = synapse.create_room(ana)
    for words in ("!resume deployer", "!start c0de"):
        last = synapse.send(ana, room, "m.room.message", text(words))
    synapse.call(ana, "POST", "rooms", room, "invite", body={"user_id": bot.id})

    await fake.read_by(bot, last)

    assert [(it.text, it.place, it.kind) for it in heard.messages] == [("/start c0de", Place(room), "group")]


async def test_nothing_is_ever_posted_into_an_encrypted_room(synapse, fake, adapter, bot, ana):
    room = synapse.create_room(ana, invite=[bot.id])
    message_id = await adapter.send(Place(room), Card("Hello", (line("Hello"),)))
    synapse.call(ana, "PUT", "rooms", room, "state", "m.room.encryption", body=ENCRYPTED[0]["content"])

    for act in (
        adapter.send(Place(room), card()),
        adapter.edit(Place(room), message_id, card()),
        adapter.upload(Place(room), File("call.txt", b"ls")),
        adapter.check_chat(Place(room)),
    ):
        error = await failure(act)
        assert error.permanent and "encrypted" in str(error)
    assert len(said_in(synapse, ana, room)) == 1


async def test_an_encrypted_chat_is_declined_with_a_reason_and_another_is_offered(
    synapse, fake, bot, heard, ana
):
    room = synapse.create_room(ana, is_direct=True, invite=[bot.id], initial_state=ENCRYPTED)

    await eventually(lambda: (bot, ana) in fake.private)

    member = synapse.call(ana, "GET", "rooms", room, "state", "m.room.member", bot.id)
    assert member["membership"] == "leave" and "encrypted" in member["reason"]
    await fake.say(ana, ana, "/start c0de")
    assert [(it.place, it.kind) for it in heard.messages] == [(Place(ana), "private")]


async def test_a_private_room_that_gains_a_guest_is_private_no_more(synapse, fake, adapter, bot, heard, ana):
    await fake.say(ana, ana, "/help")
    await adapter.send(Place(ana), card())
    shared, ben = fake.private[bot, ana], fake.users[1]
    synapse.call(ana, "POST", "rooms", shared, "invite", body={"user_id": ben})
    synapse.join(ben, shared)

    await fake.tap(ben, fake.posts[0], "Approve")
    message_id = await adapter.send(Place(ana), card())

    assert heard.taps == []
    assert message_id.split()[0] != shared
    assert (await adapter.send(Place(ana), card())).split()[0] == message_id.split()[0]


async def test_a_mistyped_person_gets_no_room(synapse, adapter, bot):
    assert (await failure(adapter.send(Place("@nobody:example.test"), card()))).permanent
    assert (await failure(adapter.check_chat(Place("@nobody:example.test")))).permanent
    assert len(synapse.call(bot.id, "GET", "joined_rooms")["joined_rooms"]) == len(synapse.groups)


async def test_a_room_where_the_bot_may_not_post_fails_its_check(synapse, adapter, bot, ana):
    room = synapse.create_room(ana, invite=[bot.id], power_level_content_override={"events_default": 50})
    synapse.join(bot.id, room)
    assert "power level 50" in str(await failure(adapter.check_chat(Place(room))))


async def test_synapses_own_rate_limit_says_when_to_come_back(fake, open_bot, group):
    adapter = await open_bot(fake.add_bot(limited=True))
    with pytest.raises(DeliveryError) as caught:
        for _ in range(40):
            await adapter.send(group, Card("Hello", (line("Hello"),)))

    assert not caught.value.permanent
    await asyncio.sleep(caught.value.retry_after + 0.05)
    await adapter.send(group, card())


async def test_a_cursor_that_the_homeserver_does_not_know_is_dropped(
    fake, bot, heard, post, ana, adapter, listen
):
    await heard.stop()
    again = await listen(adapter, cursor="of-another-server")
    await fake.tap(ana, post, "Approve")
    assert [tap.data for tap in again.taps] == ["a:1"]
