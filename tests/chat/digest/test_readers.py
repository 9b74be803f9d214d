import pytest

from tests.chat.digest.steps import run, settle

TO_FINANCE = {"tool": "refund", "channels": ["finance"], "approvers": ["cy"]}
TO_PHONE = {"tool": "payslip", "channels": ["telegram"], "ask": "once"}


@pytest.fixture
async def teams(nodgate, telegram):
    ops, finance, board = telegram.groups
    channels = {
        "ops": {"telegram": ops},
        "finance": {"telegram": finance},
        "board": {"telegram": board, "cards": False},
        "ben": {"telegram": telegram.users[1], "cards": False},
        "nobody": {"telegram": telegram.users[4], "cards": False},
    }
    deployer = {
        "channels": ["telegram", "ops", "board"],
        "rules": [TO_FINANCE, TO_PHONE],
        "escalate": [{"after": "2m", "channels": ["ops"]}],
    }
    await nodgate.start(deployer, channels=channels, agents={"hr": {"approvers": ["dee"]}})
    await nodgate.ask("make site")
    await nodgate.ask("make layoffs", who="hr")
    await nodgate.ask(tool="refund", arguments={"order": "waiting-refund"})
    failing = await settle(nodgate, "", who="cy", tool="refund", arguments={"order": "x"}, risk="high")
    await run(nodgate, failing, "failed")
    await settle(nodgate, "", tool="payslip", arguments={"of": "dee"})
    return nodgate


async def printed(nodgate, channel=None):
    ran = await nodgate.cli("digest", *(["--channel", channel] if channel else []))
    assert (ran.code, ran.err) == (0, "")
    return ran.out


@pytest.mark.parametrize("channel", ["ops", "board"])
async def test_a_group_sees_neither_other_agents_nor_what_was_routed_elsewhere(teams, channel):
    text = await printed(teams, channel)
    assert "Still waiting: 1\n🟡 #1 · make site" in text
    assert [word for word in ("refund", "payslip", "layoffs", "hr ", "riskiest") if word in text] == []


async def test_an_admins_own_chat_sees_all_of_the_agents_that_list_it(teams):
    text = await printed(teams, "telegram")
    assert "waiting-refund" in text
    assert "deployer · payslip · given by Ana" in text
    assert "layoffs" not in text


async def test_a_persons_unlisted_digest_channel_covers_what_they_approve_for(teams):
    text = await printed(teams, "ben")
    assert "make site" in text
    assert [word for word in ("refund", "layoffs") if word in text] == []


async def test_any_other_unlisted_channel_is_told_what_to_do_and_nothing_else(teams, telegram):
    await teams.cli("digest", "--send", "--channel", "nobody")
    sent = await telegram.post(telegram.users[4], "Digest")
    assert "Add nobody to an agent's channels." in sent.text
    assert "\n" not in sent.text


async def test_the_operator_sees_everything(teams):
    assert "Still waiting: 3" in await printed(teams)


async def test_a_route_is_not_widened_by_removing_its_rule(teams):
    await teams.reconfigure({"channels": ["telegram", "ops", "board"]}, channels=teams.config["channels"])
    text = await printed(teams, "board")
    assert "make site" in text
    assert "refund" not in text


async def test_a_request_that_was_escalated_to_a_group_is_shown_there(teams, telegram, clock):
    await teams.cli("grants", "revoke", "--all")
    asked = await teams.ask(tool="payslip", arguments={"of": "escalated"}, timeout="1h")
    assert "escalated" not in await printed(teams, "ops")
    clock.advance(121)
    await telegram.card(telegram.groups[0], f"#{asked.number}")
    assert "escalated" in await printed(teams, "ops")
