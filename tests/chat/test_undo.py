"""A finished card says what else its approval allowed, and can take that back."""

import pytest

from tests.fakes.chat import eventually

WORK = {
    "cwd": "/srv/shop",
    "project": "/srv/shop",
    "branch": "main",
    "task": "Fix login",
    "session_id": "3f2a",
}


@pytest.fixture
async def granted(nodgate, telegram):
    await nodgate.start({"channels": ["telegram-group"]})
    await nodgate.ask("npm install", **WORK)
    card = await telegram.card(telegram.groups[0])
    await telegram.tap(telegram.users[0], card, "Allow npm")
    await eventually(lambda: "Also allowed" in card.text)
    return card


@pytest.mark.on_both_databases
async def test_undo_ends_the_grant_and_leaves_the_approval(nodgate, telegram, granted):
    assert "🔓 Also allowed for 24 h: npm" in granted.text and granted.text.endswith("project /srv/shop")
    assert (await nodgate.ask("npm install", **WORK))["status"] == "approved"

    await telegram.tap(telegram.users[1], granted, "Undo")
    await eventually(lambda: "Ben undid the grant" in granted.text)
    assert "Approved by Ana" in granted.text and not granted.buttons
    assert (await nodgate.ask("npm install", **WORK))["status"] == "pending"


async def test_undo_ends_the_grant_though_a_later_card_gave_it_again(nodgate, telegram, granted):
    await nodgate.ask("npm install && pip install rich", **WORK)
    later = await telegram.card(telegram.groups[0], "pip install")
    await telegram.tap(telegram.users[0], later, "Allow npm")
    await eventually(lambda: "Also allowed" in later.text)

    await telegram.tap(telegram.users[0], granted, "Undo")
    await eventually(lambda: "Ana undid the grant" in granted.text)
    assert (await nodgate.ask("npm install", **WORK))["status"] == "pending"
    assert (await nodgate.ask("pip install rich", **WORK))["status"] == "approved"


@pytest.mark.parametrize("user", [2, 4])
async def test_someone_without_a_say_cannot_undo(nodgate, telegram, granted, user):
    await telegram.tap(telegram.users[user], granted, "Undo")
    assert (await nodgate.ask("npm install", **WORK))["status"] == "approved"


async def test_undo_after_a_revocation_elsewhere_corrects_the_card(nodgate, telegram, granted):
    await nodgate.cli("grants", "revoke", "--all")
    await telegram.tap(telegram.users[0], granted, "Undo")
    await eventually(lambda: not granted.buttons)
    assert "Also allowed" not in granted.text


async def test_undo_ends_the_mode_that_a_plan_set(nodgate, telegram):
    await nodgate.start()
    await nodgate.ask(tool="plan", arguments={"plan": "Install"}, **WORK)
    card = await telegram.card(telegram.users[0])
    await telegram.tap(telegram.users[0], card, "Approve and run")
    await eventually(lambda: "Also allowed for 1 h: Mode execute" in card.text)
    await telegram.tap(telegram.users[0], card, "Undo")
    assert (await nodgate.ask("npm install", **WORK))["status"] == "pending"


async def test_lists_name_the_work_and_people_their_name(nodgate, telegram):
    ana = telegram.users[0]
    await nodgate.start(people={"ana": {"name": "Ana Ruiz", "telegram": ana}})
    await nodgate.ask(**WORK)
    card = await telegram.card(ana)
    await telegram.tap(ana, card, "Approve all")
    await eventually(lambda: "Approved by Ana Ruiz" in card.text)
    for command, title in (("/grants", "in force"), ("/mode", "Pick a conversation")):
        await telegram.say(ana, ana, command)
        answer = await telegram.card(ana, title)
        assert "shop (main) · “Fix login”" in answer.text
        assert "3f2a" not in answer.text + "".join(answer.buttons)
