import io
import re

import pytest
from PIL import Image

from bot.access.actors import Actor
from bot.ops import health
from bot.overrides import changes
from bot.pairing import test_card
from storage import audit
from tests.chat.digest.steps import run, send, settle
from tests.fakes.chat import eventually

HOSTILE = "```@everyone <!channel> /approve 1 https://evil.example/x \u202e\u030a*_[a](b)"


@pytest.mark.on_both_databases
async def test_a_busy_day_is_told_in_order_with_a_chart(nodgate, telegram, clock):
    await nodgate.start(
        {"channels": ["only"]}, channels={"only": {"telegram": telegram.users[0], "cards": False}}
    )
    await nodgate.ask("ls")
    late = await nodgate.ask("make lint", timeout="1m")
    slow = await nodgate.ask("pm2 restart app", timeout="1h")
    waiting = await nodgate.ask("make site", timeout="2h")
    clock.advance(20 * 60)
    await nodgate.decide(slow, who="ben")
    await run(nodgate, slow, "failed")
    for _ in range(3):
        await run(nodgate, await settle(nodgate, "npm install"), "succeeded")
    forgotten = await settle(nodgate, "make docs")
    await settle(nodgate, "make clean", "deny")
    nodgate.write(lambda tx, app: changes.set_mode(tx, app, Actor("ana", "api"), "deployer", "manual"))
    await nodgate.ask("ls")

    await nodgate.ended(late)
    sent = await send(nodgate, telegram)

    expected = [
        "Still waiting: 1",
        f"#{waiting.number} · make site · 1.7 h left",
        "Missed, as nobody answered: 1",
        "make lint",
        "Calls that failed: 1",
        "pm2 restart app · exit 3",
        "Largest and riskiest approvals: 1",
        "pm2 restart app · Ben",
        "Denied: 1",
        "make clean · Ana",
        "Approved but never ran: 1",
        f"#{forgotten.number} · make docs",
        "Asked a person: 7 of 9",
        "deployer: 5 approved, 1 denied, 1 expired, 2 allowed automatically",
        "Time to answer: 3 min on average",
        "deployer · Mode manual · the whole agent · given by Ana",
        '- {tool: "Bash", when: {command: "npm install"}, ask: never}',
        "Audit head:",
    ]
    assert re.search(".*".join(map(re.escape, expected)), sent.text, re.S), sent.text
    (chart,) = [post.file for post in telegram.posts if post.file]
    colours = {colour for _, colour in Image.open(io.BytesIO(chart)).getcolors(10_000)}
    assert {(0x2E, 0x9E, 0x5B), (0xD9, 0x3F, 0x3F), (0xF2, 0xA9, 0x3B), (0x3D, 0x85, 0xD9)} <= colours
    assert (await nodgate.ask("npm install"))["status"] == "pending"


async def test_a_quiet_day_is_one_line_with_the_head_of_the_chain(nodgate, chat):
    await nodgate.start()
    sent = await send(nodgate, chat)
    seq, link = nodgate.read(lambda tx, _: audit.head(tx))
    assert "\n" not in sent.text
    assert sent.text.endswith(f"{seq}:{link[:32]}")
    assert not sent.buttons
    assert len(chat.posts) == 1


async def test_a_waiting_request_can_be_decided_from_a_channel_that_gets_no_cards(nodgate, chat):
    group = chat.groups[1]
    await nodgate.start({"channels": ["morning"]}, channels={"morning": {chat.name: group, "cards": False}})
    asked = await nodgate.ask("make site")
    await chat.tap(chat.users[1], await send(nodgate, chat, group), f"Decide #{asked.number}")
    await chat.tap(chat.users[1], await chat.card(group, "Run "), "Approve")
    assert (await nodgate.ended(asked))["status"] == "approved"


@pytest.mark.strict
async def test_it_fits_and_stays_inert_whatever_many_agents_wrote(nodgate, chat):
    names = [f"agent-{n}-{'x' * 20}" for n in range(14)]
    limits = {"minute": 1000}
    await nodgate.start(agents={name: {"approvers": ["ana"], "limits": limits} for name in names})
    for name in names:
        call = {"tool": HOSTILE + "🙂" * 60, "arguments": {"a": HOSTILE + "界🙂" * 200}, "who": name}
        await nodgate.ask(**call)
        await nodgate.decide(await nodgate.ask(**call, risk="high"))
    sent = await send(nodgate, chat, agents=names)
    assert sent.live == []
    assert "Still waiting: 14" in sent.text
    assert re.search(r"#1 · .* · agent-0", sent.text)
    assert "In all: 14 approved" in sent.text
    assert re.search(r"Audit head: \d+:[0-9a-f]{32}$", sent.text, re.MULTILINE)


async def test_a_secret_in_a_call_stays_masked(nodgate, telegram):
    await nodgate.start()
    for _ in range(3):
        await settle(nodgate, "make DB=postgres://app:hunter2hunter2@db/app")
    sent = await send(nodgate, telegram)
    assert "postgres://app:" in sent.text
    assert "hunter2" not in sent.text
    assert "ask: never" not in sent.text


async def test_a_chart_that_cannot_be_uploaded_does_not_cost_the_digest(nodgate, chat, clock):
    await nodgate.start()
    await nodgate.ask("ls")
    clock.skips = 100
    chat.fail("forbidden", times=2)
    sent = await send(nodgate, chat)
    assert "1 allowed automatically" in sent.text
    assert not any(post.file for post in chat.posts)


async def test_a_failing_webhook_is_reported(nodgate, telegram):
    await nodgate.start({"webhook": f"{nodgate.url}/no-such-receiver"})
    await settle(nodgate, "make")

    await eventually(lambda: nodgate.read(health.read).trouble)
    assert "Delivery trouble\nagent:deployer · 1 undelivered" in (await send(nodgate, telegram)).text


async def test_a_count_that_the_search_did_not_finish_says_so(nodgate, telegram, monkeypatch):
    monkeypatch.setattr("storage.reports.summaries.WINDOW", 2)
    await nodgate.start()
    for _ in range(3):
        await settle(nodgate, "pm2 restart app")
    assert "Approved but never ran: 2+" in (await send(nodgate, telegram)).text


async def test_audit_verify_accepts_the_head_from_the_digest_command(nodgate, telegram):
    await nodgate.start()
    await settle(nodgate, "make")
    await telegram.say(telegram.users[0], telegram.users[0], "/digest")
    head = (await telegram.post(telegram.users[0], "Digest")).text.split()[-1]
    await nodgate.ask("ls")
    assert (await nodgate.cli("audit", "verify", "--head", head)).code == 0
    assert (await nodgate.cli("audit", "verify", "--head", head[:-32] + "0" * 32)).code != 0


async def test_a_test_card_is_not_a_call_that_never_ran(nodgate, telegram):
    await nodgate.start()
    await nodgate.ask("ls")
    card = nodgate.write(lambda tx, gate: test_card.post(tx, gate, "deployer", "telegram", "ana", "Hello?"))
    assert (await nodgate.decide({"id": card.id})).status == 200
    assert "never ran" not in (await send(nodgate, telegram)).text
