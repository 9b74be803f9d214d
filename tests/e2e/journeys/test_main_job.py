"""An agent asks, a person taps, the agent hears back: through a real process and the published SDK."""

import asyncio
import itertools
import signal

import pytest
from agentapprovalprotocol import AsyncClient, AsyncGate, Call

from storage import messages
from tests.fakes.chat import eventually

calls = itertools.count()


@pytest.fixture
async def gate_call(nodgate):
    """Starts the SDK on a call, as a task."""
    clients = []

    def gate_call(command, **options):
        # By default it gives up after 30 s, and on a busy machine a few restarts take longer.
        clients.append(AsyncClient(nodgate.url, nodgate.token(), retry_budget=300))
        call = Call(key=f"call-{next(calls)}", tool="Bash", arguments={"command": command})
        return asyncio.create_task(AsyncGate(clients[-1], **{"timeout": "5m"} | options).check(call))

    yield gate_call
    for client in clients:
        await client.aclose()


@pytest.mark.on_both_databases
async def test_the_sdk_is_approved_denied_expired_and_cancelled(
    nodgate, telegram, slack, receiver, gate_call
):
    await nodgate.spawn({"webhook": receiver.url})
    secret = (await nodgate.cli("webhook", "secret", "deployer")).out.strip()

    checking = gate_call("npm install")
    await telegram.tap(telegram.users[0], await telegram.card(telegram.users[0], "#1"), "Approve")
    allowed = await checking
    assert allowed
    assert await allowed.report("succeeded")
    event = (await receiver.delivery()).verified(secret)
    assert (event["data"]["status"], event["data"]["decided_by"]) == ("approved", "ana")
    assert event["data"]["arguments"] == {"command": "npm install"}
    await telegram.post(telegram.users[0], "Approved by Ana · the call succeeded")

    checking = gate_call("pm2 restart app")
    await slack.give_reason(slack.users[0], await slack.card(slack.users[0], "#2"), "Not during the sale")
    denied = await checking
    assert not denied
    assert "Not during the sale" in denied.reason

    assert not await gate_call("make", timeout="1s")
    assert not await gate_call("make test", wait_limit=1)
    await receiver.delivery(4)
    endings = [delivery.verified(secret)["data"]["status"] for delivery in receiver.deliveries]
    assert endings == ["approved", "denied", "expired", "cancelled"]
    await eventually(lambda: not any(post.buttons for post in telegram.posts + slack.posts))


@pytest.mark.on_both_databases
async def test_nothing_is_lost_to_a_kill_between_any_two_steps(nodgate, telegram, slack, receiver, gate_call):
    receiver.status = 500
    telegram.fail("500", times=None)
    await nodgate.spawn({"webhook": receiver.url})
    checking = gate_call("npm install")
    await slack.card(slack.users[0])
    await eventually(lambda: nodgate.read(lambda tx, _: sent_cards(tx)) == 1)

    await nodgate.kill()  # the request is stored, and one card is still owed
    telegram.heal()
    await nodgate.spawn()
    card = await telegram.card(telegram.users[0])
    await eventually(lambda: nodgate.read(lambda tx, _: sent_cards(tx)) == 2)

    await nodgate.kill()  # the cards are out, and the tap comes while nobody listens
    await telegram.disconnect()
    tapping = asyncio.create_task(telegram.tap(telegram.users[0], card, "Approve"))
    await nodgate.spawn()
    await tapping
    failed = await receiver.delivery()

    await nodgate.kill()  # the decision is stored, and its webhook is owed
    receiver.status = 200
    await nodgate.spawn()
    allowed = await checking
    assert allowed
    await eventually(lambda: receiver.deliveries[-1].status == 200)

    await nodgate.restart()  # the approval is spent
    spent = await nodgate.call("POST", f"/v1/requests/{failed.json['request_id']}/consume")
    assert spent.code == "already_consumed"
    assert await allowed.report("failed")
    secret = (await nodgate.cli("webhook", "secret", "deployer")).out.strip()
    assert {delivery.verified(secret)["id"] for delivery in receiver.deliveries} == {failed.json["id"]}
    await slack.post(slack.users[0], "Approved by Ana · the call failed")
    assert (len(telegram.posts), len(slack.posts)) == (1, 1)


def sent_cards(tx):
    return sum(card.sent_at is not None for card in messages.of_request(tx, 1))


async def test_an_empty_home_sets_itself_up_for_its_owner_alone(nodgate):
    await nodgate.launch()
    token = (await nodgate.cli("token", "agent", "default")).out.strip()
    asked = await nodgate.ask(token=token)

    assert (await nodgate.decide(asked, who="owner"))["status"] == "approved"
    assert nodgate.home.stat().st_mode & 0o077 == 0
    assert [file.name for file in nodgate.home.iterdir() if file.stat().st_mode & 0o077] == []


async def test_sigterm_answers_those_who_wait_and_stops_cleanly(nodgate, telegram, slack):
    await nodgate.spawn()
    asked = await nodgate.ask()
    waiting = asyncio.create_task(nodgate.get(asked, wait=30))
    await slack.card(slack.users[0])

    assert await nodgate.kill(signal.SIGTERM) == 0

    assert (await waiting)["status"] == "pending"
    assert "Traceback" not in nodgate.log.read_text()
    assert "not running" in (await nodgate.cli("status")).out


async def test_a_second_server_on_a_sqlite_home_is_refused(nodgate):
    await nodgate.spawn()
    second = await nodgate.cli("serve", env={"NODGATE_LISTEN": "127.0.0.1:0"})
    assert second.code == 1
    assert "already running" in second.err


async def test_a_port_in_use_is_one_clear_line(nodgate, receiver):
    ran = await nodgate.cli("serve", env={"NODGATE_LISTEN": receiver.url})
    assert ran.code == 1
    assert "NODGATE_LISTEN" in ran.err
    assert "Traceback" not in ran.err


async def test_status_does_not_take_a_killed_server_for_a_running_one(nodgate):
    await nodgate.spawn()
    assert nodgate.url in (await nodgate.cli("status")).out
    await nodgate.kill()
    assert "not running" in (await nodgate.cli("status")).out
