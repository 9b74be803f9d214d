import base64

import pytest

from tests.fakes.chat import eventually

DAY = 86400


async def secret_of(nodgate, agent="deployer"):
    return (await nodgate.cli("webhook", "secret", agent)).out.strip()


async def state(nodgate, asked):
    return (await nodgate.details(asked))["delivery"][0]


@pytest.mark.on_both_databases
async def test_a_failed_webhook_comes_again_after_a_restart_with_its_id(nodgate, receiver):
    receiver.status = 500
    await nodgate.start({"webhook": receiver.url})
    asked = await nodgate.ask()
    await nodgate.decide(asked, "deny", note="no")
    first = await receiver.delivery()
    await nodgate.stop()
    receiver.status = 200

    await nodgate.start()

    await eventually(lambda: receiver.deliveries[-1].status == 200)
    event = receiver.deliveries[-1].verified(await secret_of(nodgate))
    assert event["id"] == first.headers["webhook-id"]
    assert (event["request_id"], event["data"]["note"]) == (asked["id"], "no")


async def test_a_redirect_is_not_followed_and_attempts_stop_after_seven_days(nodgate, receiver, clock):
    receiver.status, receiver.headers = 307, {"Location": f"{receiver.url}/elsewhere"}
    await nodgate.start({"webhook": receiver.url})
    asked = await nodgate.ask()
    await nodgate.decide(asked)
    started = clock.now()

    async def given_up():
        clock.advance(DAY / 8)
        return (await state(nodgate, asked))["state"] == "not_sent"

    await eventually(given_up)

    assert clock.now() - started >= 7 * DAY
    assert {delivery.path for delivery in receiver.deliveries} == {"/"}
    assert "307" in (await nodgate.cli("status")).out
    receiver.status = 200
    assert (await nodgate.cli("webhook", "resend", "1")).code == 0
    await eventually(lambda: receiver.deliveries[-1].status == 200)
    assert len({delivery.json["id"] for delivery in receiver.deliveries}) == 1


async def test_a_stalled_receiver_holds_up_no_other(nodgate, receiver):
    async with type(receiver)() as stalled:
        stalled.status = "stall"
        await nodgate.start(
            {"webhook": stalled.url}, agents={"other": {"approvers": ["ana"], "webhook": receiver.url}}
        )
        for n in range(20):
            await nodgate.decide(await nodgate.ask(f"make {n}"))

        await nodgate.decide(await nodgate.ask(who="other"))

        assert (await receiver.delivery()).json["data"]["agent"] == "other"


async def test_only_a_request_that_was_pending_sends_a_webhook(nodgate, receiver):
    await nodgate.start({"webhook": receiver.url})
    await nodgate.ask("ls")
    await nodgate.decide(await nodgate.ask())
    assert (await receiver.delivery()).json["data"]["number"] == 2


async def test_each_agent_gets_a_secret_of_its_own_unless_one_is_set(nodgate):
    await nodgate.start(agents={"other": {"approvers": ["ana"]}, "third": {"approvers": ["ana"]}})
    assert await secret_of(nodgate) == await secret_of(nodgate) != await secret_of(nodgate, "other")

    shared = "whsec_" + base64.b64encode(b"s" * 32).decode()
    nodgate.store({"WEBHOOK_SECRET": shared})

    assert await secret_of(nodgate, "third") == shared


async def test_a_signing_secret_that_a_person_set_wins_over_a_generated_one(nodgate, receiver):
    shared, own = ("whsec_" + letter * 44 for letter in "AB")
    await nodgate.start(
        {"webhook": receiver.url}, agents={"other": {"approvers": ["ana"], "webhook": receiver.url}}
    )
    for agent in ("deployer", "other"):
        await nodgate.decide(await nodgate.ask(who=agent))
    await receiver.delivery(2)

    nodgate.store({"WEBHOOK_SECRET": own}, "other")
    nodgate.store({"WEBHOOK_SECRET": shared})

    await eventually(lambda: nodgate.app.vault.get("WEBHOOK_SECRET") == shared)
    for number, (agent, secret) in enumerate({"deployer": shared, "other": own}.items(), 3):
        await nodgate.decide(await nodgate.ask("make", who=agent))
        assert (await receiver.delivery(number)).verified(secret)["data"]["agent"] == agent
