"""Grants, pauses and modes."""

import itertools
import re

import pytest

calls = itertools.count()


async def verdict(nodgate, session="s1", **more):
    """What becomes of a new medium-risk call."""
    asked = await nodgate.ask(f"npm install p{next(calls)}", session_id=session, **more)
    return asked["status"]


async def test_a_grant_is_listed_and_revoked_by_an_approver_alone(nodgate, chat, talk):
    await nodgate.start({"channels": [f"{chat.name}-group"]})
    ana = talk("ana", 0)
    assert "No grant" in await ana.said("/grants")
    await nodgate.ask("npm install")
    await ana.tap(await chat.card(ana.chat, "#1"), "Allow")
    grants = await ana.shown("/grants")
    assert "npm" in grants.text and "given by Ana" in grants.text and "left" in grants.text
    assert "No grant" in await talk("cy").said("/grants")

    data = grants.button("Revoke")
    assert "Only an approver" in await talk("cy", 0).told(grants, data=data)
    assert (await nodgate.ask("npm install"))["status"] == "approved"
    await talk("ben", 0).tap(grants, data=data)
    assert (await nodgate.ask("npm install"))["status"] == "pending"
    assert "No grant" in grants.text and "no longer" in await ana.told(grants, data=data)


async def test_every_grant_can_be_reached_however_many_there_are(nodgate, chat, talk):
    await nodgate.start({"channels": [], "rules": [{"tool": "frob*", "ask": "once"}]})
    for n in range(23):
        await nodgate.decide(await nodgate.ask(tool=f"frob{n}", arguments={"n": n}))
    ana = talk("ana")
    grants, seen = await ana.shown("/grants"), set()
    for _ in range(3):
        seen |= set(grants.buttons) - {"More"}
        await ana.tap(grants, "More")
    assert len(seen) == 23 and "Revoke 1" in grants.buttons


@pytest.mark.all_capabilities
async def test_a_paused_agent_is_denied_until_it_is_resumed(nodgate, chat, talk):
    await nodgate.start(agents={"other": {"approvers": ["cy"]}})
    ben = talk("ben")
    assert "no agent of that name" in await ben.said("/pause other")
    assert "Ben paused deployer" in await ben.said("/pause Deployer")
    await nodgate.restart()
    assert (await nodgate.ask("ls")).cause == "paused"
    assert (await nodgate.ask("ls", who="other"))["status"] == "approved"
    assert "Ben resumed deployer" in await ben.said("/resume deployer")
    assert (await nodgate.ask("ls"))["status"] == "approved"
    assert "not paused" in await ben.said("/resume deployer")


@pytest.mark.all_capabilities
async def test_with_no_agent_named_pause_asks_which_and_its_button_works_once(nodgate, chat, talk):
    await nodgate.start({"channels": [f"{chat.name}-group"]})
    ben = talk("ben", 0)
    picker = await ben.shown("/pause")
    data = picker.button("deployer")
    assert "Only an approver" in await talk("cy", 0).told(picker, data=data)
    assert (await nodgate.ask("ls"))["status"] == "approved"
    await ben.tap(picker, data=data)
    assert (await nodgate.ask("ls")).cause == "paused"

    await ben.tap(await ben.shown("/resume"), "deployer")
    await ben.tap(picker, data=data)
    assert (await nodgate.ask("ls"))["status"] == "approved"


@pytest.mark.on_both_databases
async def test_a_plan_is_demanded_revised_approved_and_run(nodgate, chat, talk):
    await nodgate.start()
    ana = talk("ana")
    for session in ("s1", "s2"):
        await nodgate.ask("ls", session_id=session)
    picker = await ana.shown("/mode")
    await ana.tap(picker, "s1")
    await ana.tap(picker, data=picker.buttons["plan"])
    assert "Ana set this conversation to plan" in picker.text and not picker.buttons

    refused = await nodgate.ask("npm install", session_id="s1")
    assert refused["status"] == "denied" and "submit a plan" in refused.text
    assert (await nodgate.ask("ls", session_id="s1"))["status"] == "approved"
    assert await verdict(nodgate, "s2") == "pending"

    steps = [{"tool": "Bash", "arguments": {"command": it}} for it in ("npm install", "git push --force")]
    draft = await nodgate.ask(tool="plan", arguments={"plan": "First try", "steps": steps}, session_id="s1")
    await ana.type("Run the tests too", reply_to=await chat.card(ana.chat, "First try"))
    assert "Run the tests too" in (await nodgate.ended(draft)).text
    assert await verdict(nodgate) == "denied"

    await nodgate.ask(tool="plan", arguments={"plan": "With tests", "steps": steps}, session_id="s1")
    card = await chat.card(ana.chat, "With tests")
    assert "1. 🟡 MEDIUM" in card.text and "2. 🔴 HIGH" in card.text
    await ana.tap(card, "Approve and run")
    await nodgate.restart()
    assert (await nodgate.ask("npm install", session_id="s1"))["status"] == "approved"
    assert (await nodgate.ask("git push --force", session_id="s1"))["status"] == "pending"
    assert await verdict(nodgate, "s2") == "pending"


@pytest.mark.parametrize(
    ("words", "hours"), [("auto", 1), ("Auto 8h", 8), ("execute deployer for 2 hours", 2)]
)
async def test_a_loosening_mode_covers_one_conversation_and_lapses(nodgate, chat, talk, clock, words, hours):
    await nodgate.start({"channels": []})
    await nodgate.ask("ls", session_id="s1")
    ana = talk("ana")
    picker = await ana.shown(f"/mode {words}")
    assert len(picker.buttons) == 1 and await verdict(nodgate) == "pending"
    await nodgate.ask("ls", session_id="newer")
    data = picker.button("s1")
    await ana.tap(picker, data=data)

    clock.advance(hours * 3600 - 60)
    assert await verdict(nodgate) == "approved"
    assert await verdict(nodgate, "newer") == "pending"
    assert await verdict(nodgate, token=nodgate.token(person="dee")) == "pending"
    clock.advance(120)
    await ana.tap(picker, data=data)
    assert await verdict(nodgate) == "pending"


async def test_a_whole_agent_can_be_tightened_and_cleared_but_not_loosened(nodgate, chat, talk):
    await nodgate.start({"channels": []})
    ana = talk("ana")
    assert "no recent conversation" in await ana.said("/mode auto deployer")
    assert "Ana set deployer to plan" in await ana.said("/mode plan deployer")
    assert await verdict(nodgate, "any") == "denied"
    assert "Mode plan" in await ana.said("/status")

    picker = await ana.shown("/mode")
    assert "now plan" in picker.text
    whole = picker.button("the whole agent")
    await ana.tap(picker, data=whole)
    assert list(picker.buttons) == ["manual", "plan", "Clear"]
    assert "Only someone" in await ana.told(picker, data=whole + "auto")
    await ana.tap(picker, "manual")
    assert await verdict(nodgate, "any") == "pending"

    await ana.tap(await ana.shown("/mode auto"), "any")
    assert await verdict(nodgate, "any") == "approved"
    assert "cleared every mode" in await ana.said("/mode deployer clear")
    assert await verdict(nodgate, "any") == "pending" and "No grant or mode" in await ana.said("/grants")


async def test_only_someone_who_could_approve_loosens_a_mode(nodgate, chat, talk):
    await nodgate.start(
        {"approvers": ["ben", "dee"], "self_approval": False, "channels": [f"{chat.name}-group"]}
    )
    token = nodgate.token(person="dee")
    await nodgate.ask("ls", session_id="s1", token=token)
    picker = await talk("ben", 0).shown("/mode auto")
    for name in ("ana", "cy", "dee", "eli"):  # an admin, a colleague, the requester and a stranger
        assert re.search("Only|not an approver", await talk(name, 0).told(picker, "s1"))
    assert await verdict(nodgate, token=token) == "pending"
    await talk("ben", 0).tap(picker, "s1")
    assert await verdict(nodgate, token=token) == "approved"


async def test_an_unclear_mode_changes_nothing(nodgate, telegram, talk):
    await nodgate.start()
    await nodgate.ask("ls", session_id="s1")
    for words in (
        "yolo",
        "auto 8",
        "auto forever",
        "auto 0h",
        "auto 31d",
        "plan nobody",
        "clear 1h",
        "auto " + "9" * 900,
    ):
        assert "Nothing changed" in await talk("ana").said(f"/mode {words}")


async def test_a_group_is_not_shown_a_grant_whose_requests_go_elsewhere(nodgate, telegram, talk):
    rules = [{"tool": "frob", "ask": "once", "channels": ["telegram"]}]
    await nodgate.start({"channels": ["telegram-group"], "rules": rules})
    await nodgate.decide(await nodgate.ask(tool="frob"))
    assert "No grant" in await talk("ana", 0).said("/grants")
    assert "frob" in await talk("ana").said("/grants")
