"""Features that are each right alone, and must stay right together."""

import pytest

from bot.access.actors import Actor
from bot.overrides import changes
from storage import requests
from tests.fakes.chat import eventually

TOKEN = "ghp_" + "aB3dE6gH9" * 4
CHOICES = [{"id": name, "label": f"Publish {name}", "approves": True} for name in ("now", "later")]


def set_mode(nodgate, mode):
    nodgate.write(lambda tx, app: changes.set_mode(tx, app, Actor("ana", "api"), "deployer", mode))


def plan(nodgate, text="Do it"):
    return nodgate.ask(tool="plan", arguments={"plan": text}, session_id="s")


async def test_a_denial_holds_whatever_else_in_the_submission_gets_masked(nodgate):
    await nodgate.start()
    await nodgate.decide(await nodgate.ask("npm install evil-words"), "deny")

    assert (await nodgate.ask("npm install evil-words", agent_reasoning=TOKEN)).cause == "denied_before"
    nodgate.store({"NEW_SECRET": "evil-words"})
    await eventually(lambda: nodgate.app.masker.text("evil-words") != "evil-words")
    assert (await nodgate.ask("npm install evil-words")).cause == "denied_before"


async def test_a_group_member_who_is_given_a_name_does_not_count_twice(nodgate, slack):
    eli = slack.users[4]
    slack.usergroups["S0ONCALL"] = {eli, slack.users[0]}
    agent, groups = {"approvers": ["oncall"], "quorum": {"medium": 2}}, {"oncall": {"slack": "S0ONCALL"}}
    await nodgate.start(agent, groups=groups)
    asked = await nodgate.ask()
    card = await slack.card(slack.users[0])
    await slack.tap(eli, card, "Approve")

    await nodgate.reconfigure(agent, groups=groups, people={"eli": {"slack": eli}})
    await slack.tap(eli, card, "Approve")

    assert await nodgate.status(asked) == "pending"


async def test_plan_mode_returns_when_the_plans_approver_is_removed_or_the_next_plan_is_refused(nodgate):
    await nodgate.start()
    set_mode(nodgate, "plan")
    await nodgate.decide(await plan(nodgate), who="ben")
    assert (await nodgate.ask(session_id="s")).cause == "mode"

    await nodgate.reconfigure({"approvers": ["ana"], "profile": "trusted"})
    assert (await nodgate.ask(session_id="s")).cause == "plan_mode"

    await nodgate.decide(await plan(nodgate))
    await nodgate.decide(await plan(nodgate, "And drop the table"), "deny")
    assert (await nodgate.ask(session_id="s")).cause == "plan_mode"


async def test_an_approver_who_is_dropped_as_their_rule_is_rewritten_has_no_say(nodgate):
    def rules(above, *approvers):
        return {"rules": [{"tool": "refund", "when": {"amount": {"above": above}}, "approvers": approvers}]}

    await nodgate.start(rules(500, "cy", "dee"))
    asked = await nodgate.ask(tool="refund", arguments={"amount": 900})
    await nodgate.reconfigure(rules(400, "dee"))

    assert [(await nodgate.decide(asked, who=who)).status for who in ("cy", "ana", "dee")] == [403, 403, 200]


@pytest.mark.on_both_databases
async def test_an_unsent_card_follows_a_corrected_chat_and_never_reaches_a_removed_one(nodgate, telegram):
    right, wrong, removed = telegram.groups
    await nodgate.start(
        {"channels": ["ops", "old"]}, channels={"ops": {"telegram": wrong}, "old": {"telegram": removed}}
    )
    telegram.fail("500", times=None)
    await nodgate.ask()
    await nodgate.stop()
    telegram.heal()

    await nodgate.start({"channels": ["ops"]}, channels={"ops": {"telegram": right}})

    assert [await telegram.card(right)] == telegram.posts


async def test_a_removed_agents_requests_are_cancelled_and_its_grants_end(nodgate):
    other = {"other": {"approvers": ["ana"]}}
    await nodgate.start(agents=other)
    asked = await nodgate.ask(who="other")
    nodgate.write(lambda tx, app: changes.grant(tx, app, Actor("ana", "api"), requests.get(tx, 1)))

    await nodgate.reconfigure()
    await nodgate.reconfigure(agents=other)

    assert (await nodgate.details(asked))["cause"] == "config"
    assert (await nodgate.ask(token=nodgate.token("other", person="ben")))["status"] == "pending"


async def test_a_quorum_must_agree_on_one_choice_and_the_agent_gets_each_note(nodgate, telegram):
    await nodgate.start({"approvers": ["ana", "ben", "cy"], "quorum": {"medium": 2}})
    asked = await nodgate.ask(tool="review", choices=CHOICES)
    card = await telegram.card(telegram.users[0])
    await nodgate.decide(asked, "now", note="Go")
    await nodgate.decide(asked, "later", who="ben", note="After six")
    await eventually(lambda: "The choices differ" in card.text and "Ben: " in card.text)

    await nodgate.decide(asked, "later", who="cy", note="Agreed")

    assert (await nodgate.ended(asked))["decision"]["note"] == "After six\nAgreed"
    await eventually(lambda: "Approved by Ben, Cy · Publish later" in card.text)


async def test_choices_too_long_for_a_button_are_spelled_out(nodgate, telegram):
    await nodgate.start()
    labels = [
        f"Send the announcement to the recipients in the segment that is named {it}" for it in ("QA", "ALL")
    ]
    await nodgate.ask(
        tool="review", choices=[{"id": it[-2:], "label": it, "approves": True} for it in labels]
    )
    card = await telegram.card(telegram.users[0])

    assert f"✅ 2. {labels[1]}" in card.text
    assert [label[:4] for label in card.buttons][:2] == ["✅ 1.", "✅ 2."]


async def test_a_revision_takes_its_predecessors_place_in_the_limit_and_shows_it_to_nobody_new(
    nodgate, telegram
):
    rules = [{"tool": "salary", "approvers": ["cy"], "channels": []}]
    await nodgate.start({"limits": {"pending": 1}, "rules": rules})
    old = await nodgate.ask(tool="salary", arguments={"who": "dee-earns"})

    assert (await nodgate.ask(supersedes=old["id"])).status == 201

    assert "dee-earns" not in (await telegram.card(telegram.users[0], "Replaces #1")).text


async def test_a_pause_stops_an_approval_that_has_not_been_spent(nodgate):
    await nodgate.start()
    asked = await nodgate.ask()
    await nodgate.decide(asked)
    nodgate.write(lambda tx, app: changes.pause(tx, app, Actor("ana", "api"), "deployer"))
    assert (await nodgate.call("POST", f"/v1/requests/{asked['id']}/consume")).code == "agent_paused"


async def test_approve_all_spares_a_request_whose_denial_is_being_written(nodgate, telegram):
    ana = telegram.users[0]
    await nodgate.start()
    first, _ = await nodgate.ask("make a"), await nodgate.ask("make b")
    await telegram.tap(ana, await telegram.card(ana, "make a"), "Deny with reason")
    await telegram.post(ana, "your reason")

    await telegram.tap(ana, await telegram.card(ana, "make b"), "Approve all")
    await telegram.say(ana, ana, "Wrong target")  # not as a reply

    assert (await nodgate.ended(first))["decision"]["note"] == "Wrong target"


async def test_no_side_field_carries_a_secret_or_personal_data_into_the_record(nodgate):
    await nodgate.start({"scan": {"pii": True}})
    choice = {"id": "go", "label": "Mail carol.smith@example.com", "approves": True}
    asked = await nodgate.ask(tool="review", choices=[choice], key=TOKEN)
    base = f"/v1/requests/{asked['id']}"

    assert (await nodgate.ask(tool="review", choices=[choice | {"id": TOKEN}])).status == 400
    assert (await nodgate.decide(asked, "go", decision_id=TOKEN)).status == 400
    await nodgate.decide(asked, "go")
    await nodgate.call("POST", f"{base}/consume", headers={"Idempotency-Key": TOKEN})
    done = await nodgate.call(
        "POST", f"{base}/outcome", {"status": "failed", "note": "4111111111111111 declined"}
    )

    assert done.status == 200
    stored = b"".join(file.read_bytes() for file in nodgate.home.glob("nodgate.db*")).decode("latin-1")
    assert [it for it in (TOKEN, "carol.smith", "4111111111111111") if it in stored] == []


async def test_a_bug_in_one_event_does_not_block_the_next(nodgate, telegram, monkeypatch):
    await nodgate.start()
    asked = await nodgate.ask()
    card = await telegram.card(telegram.users[0])
    monkeypatch.setattr("bot.chat.commands.dispatch.heard", None)

    await telegram.say(telegram.users[0], telegram.users[0], "/status")
    await telegram.tap(telegram.users[0], card, "Approve")

    assert await nodgate.status(asked) == "approved"
