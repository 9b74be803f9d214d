"""Grants and "Approve all"."""

import pytest

from tests.fakes.chat import eventually

APP = {"cwd": "/srv/app"}


@pytest.fixture
def press(nodgate, telegram):
    async def press(asked, words, user=0, where=None):
        card = await telegram.card(where or telegram.users[0], f"#{asked.number}\n")
        await eventually(lambda: sent(asked))
        await telegram.tap(telegram.users[user], card, words)
        return card

    async def sent(asked):
        return "card.sent" in await nodgate.events(asked)

    return press


async def runs(nodgate, *command, **more):
    return (await nodgate.ask(*command, **more))["status"] == "approved"


@pytest.mark.on_both_databases
async def test_a_deploy_asks_once_for_npm_and_every_time_for_the_restart(nodgate, press, clock):
    await nodgate.start()
    assert await runs(nodgate, "git pull origin main", **APP)
    await press(await nodgate.ask("npm install", **APP), "Allow npm install for 24 h")
    await nodgate.restart()

    assert (await nodgate.ask("npm run build", **APP)).cause == "grant"
    await press(await nodgate.ask("pm2 restart app", **APP), "Approve")
    assert not await runs(nodgate, "pm2 restart app", **APP)
    assert await runs(nodgate, "curl -f http://localhost:3000/health", **APP)
    assert not await runs(nodgate, "npm run build", cwd="/srv/other")
    assert not await runs(nodgate, "npm test && make", **APP)
    clock.advance(86401)
    assert not await runs(nodgate, "npm run build", **APP)


async def test_a_grant_is_no_wider_than_its_button(nodgate, press):
    await nodgate.start()
    await press(await nodgate.ask("python3 safe.py", **APP), "Allow python3")
    await press(await nodgate.ask(tool="Write", arguments={"file_path": "/var/www/a"}, **APP), "Allow")

    assert await runs(nodgate, "python3 safe.py --all", **APP)
    assert not await runs(nodgate, "python3 other.py", **APP)
    assert await runs(nodgate, tool="Write", arguments={"file_path": "/var/www/b/c"}, **APP)
    for path in ("/var/www2/x", "/var/www/../etc/x"):
        assert not await runs(nodgate, tool="Write", arguments={"file_path": path}, **APP)
    assert not await runs(nodgate, tool="Write", server="files", arguments={"file_path": "/var/www/a"}, **APP)


async def test_under_ask_once_approve_itself_makes_the_grant_and_says_so(nodgate, press, clock):
    await nodgate.start({"rules": [{"tool": "send_email", "ask": "once", "for": "8h"}]})
    card = await press(await nodgate.ask(tool="send_email"), "Approve for 8 h")

    assert "Approving also allows, for 8 h: send_email" in card.text
    assert await runs(nodgate, tool="send_email")
    clock.advance(8 * 3600)
    assert not await runs(nodgate, tool="send_email")


async def test_approve_all_covers_that_turn_of_that_token_and_never_high_risk(nodgate, press, clock):
    await nodgate.start()
    turn = {"session_id": "s", "turn_id": "1"}
    await press(await nodgate.ask(**turn), "Approve all this turn")

    assert await runs(nodgate, "make", **turn)
    assert not await runs(nodgate, "pm2 restart app", **turn)
    assert not await runs(nodgate, "make", session_id="s", turn_id="2")
    assert not await runs(nodgate, "make", token=nodgate.token(person="cy"), **turn)
    clock.advance(3601)
    assert not await runs(nodgate, "make", **turn)


async def test_without_a_turn_or_session_approve_all_lasts_ten_minutes(nodgate, press, clock):
    await nodgate.start()
    await press(await nodgate.ask(), "Approve all for 10 min")
    assert await runs(nodgate, "make")
    clock.advance(601)
    assert not await runs(nodgate, "make")


async def test_a_grant_settles_only_covered_requests_whose_cards_are_in_that_chat(nodgate, telegram, press):
    channels = {"telegram": {"telegram": telegram.users[0], "limits": {"hour": 4}}}
    await nodgate.start(channels=channels)
    shown = [await nodgate.ask(command) for command in ("npm test", "make", "npm publish", "npm ci")]
    await eventually(lambda: len(telegram.posts) >= 4)
    unseen = await nodgate.ask("npm run build")

    await press(shown[3], "Allow npm")

    statuses = [await nodgate.status(it) for it in (*shown, unseen)]
    assert statuses == ["approved", "pending", "pending", "approved", "pending"]


async def test_a_grant_ends_when_its_giver_is_no_longer_an_approver(nodgate, telegram, press):
    await nodgate.start({"channels": ["telegram-group"]})
    await press(await nodgate.ask(), "Allow npm", user=1, where=telegram.groups[0])
    assert await runs(nodgate, "npm test")

    await nodgate.reconfigure({"approvers": ["ana"]})

    assert not await runs(nodgate, "npm test")


async def test_a_grant_does_not_cover_its_givers_own_requests_without_self_approval(nodgate, press):
    await nodgate.start({"self_approval": False})
    await press(await nodgate.ask(), "Allow npm")

    assert await runs(nodgate, "npm test", token=nodgate.token(person="ben"))
    assert not await runs(nodgate, "npm test", token=nodgate.token(person="ana"))


@pytest.mark.parametrize("settings", [{"grants": False}, {"quorum": {"medium": 2}}])
async def test_no_second_row_is_offered_where_one_person_may_not_widen(nodgate, telegram, settings):
    await nodgate.start(settings)
    await nodgate.ask()
    assert len((await telegram.card(telegram.users[0])).buttons) == 3
