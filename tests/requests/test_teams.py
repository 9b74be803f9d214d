import pytest

from tests.fakes.chat import eventually


async def arrived(nodgate, asked):
    async def sent():
        return "card.sent" in await nodgate.events(asked)

    await eventually(sent)


async def test_a_quorum_counts_each_person_once_across_platforms(nodgate, telegram, slack):
    await nodgate.start({"quorum": {"high": 2}, "channels": ["telegram", "slack-group"]})
    asked = await nodgate.ask("pm2 restart app")
    phone, team = await telegram.card(telegram.users[0]), await slack.card(slack.groups[0])

    await telegram.tap(telegram.users[0], phone, "Approve")
    await slack.tap(slack.users[0], team, "Approve")

    await eventually(lambda: "Approved so far: Ana. 1 more needed" in team.text)
    details = await nodgate.details(asked)
    assert (details["status"], details["waiting_for"]) == ("pending", ["ben"])
    await slack.tap(slack.users[1], team, "Approve")
    await eventually(lambda: "Approved by Ana, Ben" in phone.text)


async def test_one_denial_ends_a_quorum_even_from_someone_who_approved(nodgate):
    await nodgate.start({"quorum": {"medium": 2}})
    asked = await nodgate.ask()
    await nodgate.decide(asked)
    assert (await nodgate.decide(asked, "deny"))["status"] == "denied"


async def test_a_removed_persons_tap_and_earlier_vote_no_longer_count(nodgate):
    await nodgate.start({"approvers": ["ana", "ben", "cy"], "quorum": {"medium": 2}})
    asked = await nodgate.ask()
    await nodgate.decide(asked, who="cy")

    await nodgate.reconfigure({"quorum": {"medium": 2}})

    assert (await nodgate.decide(asked, who="cy")).status == 403
    assert (await nodgate.decide(asked))["status"] == "pending"
    assert (await nodgate.decide(asked, who="ben"))["status"] == "approved"


async def test_removing_a_person_from_a_rule_takes_effect_on_a_pending_request(nodgate):
    await nodgate.start({"rules": [{"tool": "refund", "approvers": ["cy", "dee"]}]})
    asked = await nodgate.ask(tool="refund")

    await nodgate.reconfigure({"rules": [{"tool": "refund", "approvers": ["dee"]}]})

    assert (await nodgate.decide(asked, who="cy")).status == 403
    assert (await nodgate.decide(asked, who="dee")).status == 200


async def test_without_self_approval_the_requester_can_only_deny(nodgate):
    await nodgate.start({"self_approval": False})
    asked = await nodgate.ask(token=nodgate.token(person="ana"))

    assert (await nodgate.decide(asked)).code == "self_approval"
    assert (await nodgate.details(asked))["waiting_for"] == ["ben"]
    assert (await nodgate.decide(asked, "deny"))["status"] == "denied"


async def test_a_slack_user_group_is_mentioned_and_checked_at_the_tap(nodgate, slack):
    slack.usergroups["S0ONCALL"] = {slack.users[2]}
    agent = {"approvers": ["oncall"], "channels": ["slack-group"]}
    await nodgate.start(agent, groups={"oncall": {"slack": "S0ONCALL"}})
    asked = await nodgate.ask()
    card = await slack.card(slack.groups[0])
    assert any("S0ONCALL" in mention for mention in card.live)

    slack.usergroups["S0ONCALL"] = {slack.users[4]}  # who has no entry under `people`
    await slack.tap(slack.users[2], card, "Approve")
    assert await nodgate.status(asked) == "pending"
    await slack.tap(slack.users[4], card, "Approve")

    assert (await nodgate.details(asked))["decided_by"] == f"slack:{slack.users[4]}"


@pytest.mark.on_both_databases
async def test_each_reminder_and_escalation_fires_once_across_restarts(nodgate, chat, clock):
    step = {"after": "30m", "channels": [f"{chat.name}-group"], "approvers": ["cy"]}
    await nodgate.start({"timeout": "2h", "remind_after": "10m", "escalate": [step]})
    asked = await nodgate.ask()
    await arrived(nodgate, asked)
    assert (await nodgate.decide(asked, who="cy")).status == 403

    clock.advance(601)
    assert (await chat.post(chat.users[0], "Still waiting")).live
    await nodgate.restart()
    clock.advance(1200)
    card = await chat.card(chat.groups[0])
    await nodgate.restart()
    await chat.tap(chat.users[2], card, "Approve")

    events = await nodgate.events(asked)
    assert [events.count(f"request.{it}") for it in ("reminded", "escalated", "approved")] == [1, 1, 1]
    assert len(chat.posts) == 3


async def test_a_rules_own_approvers_and_channels_get_the_card_and_escalation_adds_nobody(
    nodgate, chat, clock
):
    rule = {
        "tool": "refund",
        "when": {"amount": {"above": 500}},
        "approvers": ["finance"],
        "channels": [f"{chat.name}-group"],
    }
    agent = {"rules": [rule], "timeout": "1h", "escalate": [{"after": "1m", "approvers": ["dee"]}]}
    await nodgate.start(agent, groups={"finance": ["cy"]})
    asked = await nodgate.ask(tool="refund", arguments={"amount": 501})
    await arrived(nodgate, asked)
    clock.advance(61)
    await chat.post(chat.groups[0], "Still waiting")

    assert [(await nodgate.decide(asked, who=who)).status for who in ("ana", "dee", "cy")] == [403, 403, 200]
    assert chat.posts_in(chat.users[0]) == []


async def test_denying_an_unattended_request_ends_its_turn(nodgate):
    await nodgate.start()
    await nodgate.decide(await nodgate.ask(unattended=True, turn_id="night"), "deny")

    assert (await nodgate.ask("ls", turn_id="night")).cause == "turn_ended"
    assert (await nodgate.ask("ls", turn_id="day"))["status"] == "approved"
