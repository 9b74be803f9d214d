"""The server's side of the desk, of an agent that has gone, and of one card for one call."""

import pytest

from bot.requests.heartbeat import SILENCE, Monitor
from tests.fakes.chat import eventually

DESK = {"desk": "20s"}


def answer(nodgate, asked, what="allowed", **auth):
    return nodgate.call("POST", f"/v1/requests/{asked['id']}/desk", {"answer": what}, **auth)


async def test_the_card_follows_after_the_desks_time_or_at_once_for_someone_away(nodgate, telegram, clock):
    await nodgate.start(DESK)
    held = await nodgate.ask("npm install held", desk="present")
    await nodgate.ask("npm install away", desk="away")
    await telegram.card(telegram.users[0], "away")
    assert (held.headers["Nodgate-Desk-May-Answer"], (await nodgate.details(held))["delivery"]) == (
        "true",
        [],
    )
    clock.advance(21)
    await telegram.card(telegram.users[0], "held")
    assert len(telegram.posts) == 2


async def test_an_answer_at_the_terminal_withdraws_the_card_and_approves_nothing(nodgate, telegram):
    await nodgate.start(DESK)
    asked = await nodgate.ask(desk="away")
    card = await telegram.card(telegram.users[0])
    assert (await answer(nodgate, asked))["status"] == "cancelled"
    details = await nodgate.details(asked)
    assert [details[key] for key in ("cause", "decided_by", "votes")] == ["desk", None, []]
    assert details["note"] == "Allowed at the terminal."
    assert (await nodgate.call("POST", f"/v1/requests/{asked['id']}/consume")).code == "not_approved"
    await eventually(lambda: "Answered at the terminal" in card.text and not card.buttons)


async def test_a_terminal_that_was_first_by_a_moment_is_recorded_once(nodgate):
    await nodgate.start(DESK)
    await nodgate.decide(asked := await nodgate.ask(desk="present"), "deny")
    assert [(await answer(nodgate, asked))["status"] for _ in range(2)] == ["denied"] * 2
    assert (await nodgate.events(asked)).count("request.answered_at_desk") == 1


@pytest.mark.parametrize(
    "agent",
    [
        {},
        DESK | {"quorum": {"medium": 2}},
        DESK | {"self_approval": False},
        DESK | {"rules": [{"tool": "Bash", "approvers": ["ben"]}]},
        DESK | {"rules": [{"tool": "Bash", "quorum": 2}]},
    ],
)
async def test_the_terminal_has_no_say_where_others_must_decide(nodgate, telegram, agent):
    await nodgate.start(agent)
    asked = await nodgate.ask(desk="present")
    assert not {"Nodgate-Desk", "Nodgate-Desk-May-Answer"} & set(asked.headers)
    assert (await nodgate.details(asked, who="ben"))["delivery"]
    withdrawn = await answer(nodgate, asked)
    assert (withdrawn["status"], withdrawn.cause) == ("cancelled", "agent")


async def pass_time(clock, monitor, seconds):
    for _ in range(seconds // 4):
        clock.advance(4)
        await monitor.check()


@pytest.mark.on_both_databases
async def test_a_card_says_within_thirty_seconds_that_its_agent_has_gone(nodgate, telegram, clock):
    await nodgate.start()
    monitor, ana = Monitor(nodgate.app), telegram.users[0]
    waiting, approved = [await nodgate.ask(f"npm install {it}", heartbeat=True) for it in ("one", "two")]
    no_promise = await nodgate.ask("npm install three")
    cards = [await telegram.card(ana, it) for it in ("install one", "install two")]
    await nodgate.decide(approved)
    await pass_time(clock, monitor, 28)
    assert [await nodgate.status(it) for it in (waiting, no_promise)] == ["cancelled", "pending"]
    await eventually(lambda: all("the agent has gone" in card.text and not card.buttons for card in cards))


async def test_an_agent_that_polls_or_slept_with_the_server_has_not_gone(nodgate, clock):
    await nodgate.start()
    monitor, asked = Monitor(nodgate.app), await nodgate.ask(heartbeat=True)
    clock.advance(5 * SILENCE)
    await monitor.check()
    for _ in range(6):
        await nodgate.get(asked)
        await nodgate.app.db.write(lambda _: None, bulk=True)  # a poll is noted in the background
        await pass_time(clock, monitor, 8)
    assert await nodgate.status(asked) == "pending"


@pytest.mark.parametrize("loosened", [{"trust": 4}, {"profile": "trusted"}])
async def test_only_a_person_or_a_grant_answers_the_runtimes_own_prompt(nodgate, telegram, loosened):
    await nodgate.start(loosened)
    ana, place = telegram.users[0], {"cwd": "/srv/app", "session_id": "s", "turn_id": "t", "prompt": True}
    await nodgate.ask("npm install", **place)
    await telegram.tap(ana, await telegram.card(ana, "npm install"), "Approve all")
    assert (await nodgate.ask("npm install zod", **place)).cause == "prompt"
    await telegram.tap(ana, await telegram.card(ana, "zod"), "Allow npm install")
    assert (await nodgate.ask("npm install left-pad", **place)).cause == "grant"


async def test_two_hooks_share_a_request_only_for_the_same_call_and_only_until_it_runs(nodgate, clock):
    await nodgate.start()
    first = await nodgate.ask(call_id="c1", timeout="60s")
    assert (await nodgate.ask(call_id="c1", timeout="90s"))["id"] == first["id"]
    others = [
        await nodgate.ask(call_id="c2"),
        await nodgate.ask("npm install zod", call_id="c1"),
        await nodgate.ask(call_id="c1", token=nodgate.token(person="ben")),
    ]
    assert [it.status for it in others] == [201] * 3
    await nodgate.decide(first)
    clock.advance(6)
    assert (await nodgate.ask(call_id="c1"))["status"] == "pending"


SEND = {"tool": "send_note", "arguments": {"text": "hi"}, "server": "notes"}


@pytest.mark.parametrize(
    ("proxy", "change", "status"),
    [
        ({}, {}, "approved"),
        ({}, {"server": "notes-1a2b3c", "call_id": "c1"}, "approved"),
        ({}, {"server": "production"}, "pending"),
        ({}, {"arguments": {"text": "bye"}}, "pending"),
        ({}, {"key": "guessed"}, "pending"),
        ({"approvers": ["cy"]}, {}, "pending"),
        ({"quorum": {"medium": 2, "high": 2}}, {}, "pending"),
        ({"rules": [{"tool": "*", "server": "*", "deny": True}]}, {}, "denied"),
    ],
)
async def test_an_approval_passes_to_the_proxy_once_and_only_if_its_approver_could_give_it_there(
    nodgate, proxy, change, status
):
    await nodgate.start(agents={"proxy": {"approvers": ["ana", "ben"], **proxy}})
    await nodgate.decide(first := await nodgate.ask(**SEND, call_id="c1"))
    await nodgate.call("POST", f"/v1/requests/{first['id']}/consume", headers={"Idempotency-Key": "secret"})
    call = SEND | change
    call["approved_as"] = f"{first['id']}:{call.pop('key', 'secret')}"
    assert (await nodgate.ask(**call, who="proxy"))["status"] == status
    assert (await nodgate.ask(**call, who="proxy"))["status"] != "approved"
