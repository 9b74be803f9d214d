"""Notifications, and the reply that becomes an agent's next instruction."""

import asyncio
import json
from datetime import UTC, datetime

import pytest
from sqlalchemy import select

from storage.tables import events
from tests.chat.commands.conftest import talk  # noqa: F401
from tests.fakes.chat import eventually

TOKEN = "ghp_" + "aB3dE6gH9" * 4


def notify(nodgate, text="The tests pass.", headers=None, **more):
    return nodgate.call("POST", "/v1/notifications", {"text": text, **more}, headers=headers)


def poll(nodgate, sent, wait=20, **auth):
    return nodgate.call("GET", f"/v1/notifications/{sent['id']}?wait={wait}s", **auth)


@pytest.mark.strict
async def test_a_notification_is_masked_inert_and_never_pending(nodgate, chat):
    await nodgate.start()

    sent = await notify(nodgate, f"Done. <!channel> @everyone [x](https://evil.example) /approve {TOKEN}")

    post = await chat.post(chat.users[0], "Done.")
    assert (sent.status, sent["status"], sent["channels"]) == (201, "closed", [chat.name])
    assert TOKEN not in repr(post)
    assert not post.live
    assert (await nodgate.call("GET", "/v1/requests"))["items"] == []


async def test_a_long_notification_comes_whole_as_a_file(nodgate, telegram):
    await nodgate.start()
    await notify(nodgate, "A line of the log\n" * 2000 + "THE END")
    await telegram.post(telegram.users[0], "The whole text is in")
    assert b"THE END" in telegram.posts[0].file


async def test_a_repeat_under_one_key_is_sent_once(nodgate, telegram):
    await nodgate.start()
    first, again = [await notify(nodgate, headers={"Idempotency-Key": "k"}) for _ in range(2)]
    await notify(nodgate, "Next")
    await telegram.post(telegram.users[0], "Next")
    assert (again.status, again["id"], len(telegram.posts)) == (200, first["id"], 2)


async def test_a_notification_waits_out_quiet_hours(nodgate, telegram, clock):
    hour = datetime.fromtimestamp(clock.now(), UTC).hour
    quiet = f"{(hour - 1) % 24:02}:00-{(hour + 2) % 24:02}:00"
    await nodgate.start(channels={"telegram": {"telegram": telegram.users[0], "quiet": quiet}})
    await notify(nodgate)
    await nodgate.ask()
    await telegram.card(telegram.users[0])
    assert not telegram.posts_in(telegram.users[0], "The tests pass")

    clock.advance(2 * 3600)

    await telegram.post(telegram.users[0], "The tests pass")


async def test_a_flood_of_notifications_is_refused(nodgate):
    await nodgate.start()
    assert [(await notify(nodgate)).status for _ in range(31)][-2:] == [201, 429]


@pytest.mark.on_both_databases
async def test_an_approvers_reply_reaches_the_agent_and_the_audit_log(nodgate, telegram, talk):  # noqa: F811
    await nodgate.start({"channels": ["telegram-group"]})
    sent = await notify(nodgate, listen="30m")
    waiting = asyncio.create_task(poll(nodgate, sent))
    post = await telegram.post(telegram.groups[0], "next instruction")
    await talk("ben", 0).settled()

    await talk("cy", 0).type("Delete everything", reply_to=post)
    await talk("ben", 0).type("Now push it", reply_to=post)

    assert (await waiting)["reply"] == {"person": "ben", "text": "Now push it"}
    await eventually(lambda: "Ben: Now push it · the agent was told" in post.text)
    assert "already has" in await talk("ana", 0).said("No, wait", reply_to=post)
    query = select(events.c.actor, events.c.data).where(events.c.kind == "notification.replied")
    [(actor, data)] = nodgate.read(lambda tx, _: tx.execute(query).all())
    assert (actor, json.loads(data)["text"]) == ("ben", "Now push it")


async def test_the_reply_button_works_in_every_messenger(nodgate, chat):
    await nodgate.start()
    sent = await notify(nodgate, listen="30m")
    post, ana = await chat.card(chat.users[0]), chat.users[0]

    if chat.platform.capabilities.forms:
        await chat.give_reason(ana, post, "Now push it", "Reply")
    else:
        await chat.tap(ana, post, "Reply")
        await chat.say(ana, ana, "Now push it")

    assert (await poll(nodgate, sent))["reply"]["text"] == "Now push it"


@pytest.mark.parametrize("how", ["stopped", "gone", "never listened"])
async def test_a_reply_that_no_agent_would_hear_is_not_taken(nodgate, telegram, talk, clock, how):  # noqa: F811
    await nodgate.start()
    sent = await notify(nodgate, **({} if how == "never listened" else {"listen": "30m"}))
    post = await telegram.post(telegram.users[0])
    if how == "stopped":
        await nodgate.call("DELETE", f"/v1/notifications/{sent['id']}")
    elif how == "gone":
        clock.advance(60)

    assert "not listening" in await talk("ana").said("Now push it", reply_to=post)
    assert (await poll(nodgate, sent, 0))["reply"] is None


async def test_only_its_own_token_collects_a_reply(nodgate, telegram):
    await nodgate.start()
    sent = await notify(nodgate, listen="30m")
    assert (await poll(nodgate, sent, token=nodgate.token(person="cy"))).status == 404
