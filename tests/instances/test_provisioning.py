import asyncio

import pytest
from agentapprovalprotocol.receiver import new_secret
from aiohttp import web

from tests.fakes.chat import eventually

LOOPBACK = {"allow_webhooks": ["127.0.0.1"]}
DAY = 86400


def auth(made):
    return {"token": made["credential"]["token"]}


@pytest.mark.on_both_databases
async def test_the_sdks_receiver_provisions_itself_and_is_woken_after_a_restart(nodgate, harness):
    await nodgate.start(**LOOPBACK)
    made = await harness.sdk.provision(
        provider_url=nodgate.url,
        provisioner_token=nodgate.token("deployer", "provisioner"),
        url=harness.url,
        instance_name="laptop",
    )
    asked = await nodgate.ask(token=made.token, resume={"framework": "test"})
    await nodgate.restart()

    await nodgate.decide(asked)

    (woken,) = await eventually(lambda: harness.woken)
    assert (woken.id, woken.status, made.instance_name) == (asked["id"], "approved", "laptop")
    (event,) = harness.events
    assert event.verified(made.secret) == {
        "id": event.headers["webhook-id"],
        "type": "request.resolved",
        "instance_id": made.instance_id,
        "request_id": asked["id"],
        "created_at": (await nodgate.get(asked, token=made.token))["decision"]["decided_at"],
    }


async def test_every_ending_is_sent_even_one_that_came_at_once(nodgate, manage, harness, clock):
    await nodgate.start({"rules": [{"tool": "drop", "deny": True}]}, **LOOPBACK)
    own = auth(await manage("POST", body={"delivery": harness.given()}))
    await nodgate.ask("ls")  # not the instance's
    asked = [await nodgate.ask("ls", **own), await nodgate.ask(tool="drop", **own)]
    asked += [await nodgate.ask(**own), await nodgate.ask("make", timeout="10s", **own)]

    await nodgate.call("DELETE", f"/v1/requests/{asked[2]['id']}", **own)
    clock.advance(11)

    await eventually(lambda: len(harness.events) == 4)
    assert {it.json["request_id"] for it in harness.events} == {it["id"] for it in asked}


async def test_each_token_reaches_only_what_is_its_own(nodgate, manage):
    await nodgate.start(agents={"other": {"approvers": ["ana"]}})
    one, two = await manage("POST", body={}), await manage("POST", body={})
    asked = await nodgate.ask(**auth(one))
    provisioner = {"token": nodgate.token("deployer", "provisioner")}

    assert (await nodgate.get(asked, **auth(two))).status == (await nodgate.get(asked)).status == 404
    assert (await nodgate.call("GET", "/v1/requests", **auth(two)))["items"] == []
    for method, body in (("GET", None), ("PATCH", {"instance_name": "mine"}), ("DELETE", None)):
        assert (await manage(method, one, body, agent="other")).status == 404
    for who in (auth(one), {"who": "deployer"}, {"who": "ana"}):
        assert (await nodgate.call("POST", "/v1/instances", {}, **who)).status == 403
    assert (await nodgate.ask(**provisioner)).status == 403
    assert (await nodgate.decide(asked, who=None)).status == 401
    for path in ("/v1/requests", f"/v1/requests/{asked['id']}/details", "/v1/flows"):
        assert (await nodgate.call("GET", path, **provisioner)).status == 403
    decision = f"/v1/requests/{asked['id']}/decision"
    assert (await nodgate.call("POST", decision, {"choice": "approve"}, **provisioner)).status == 403


@pytest.mark.on_both_databases
async def test_one_key_makes_one_instance_and_verifies_once(nodgate, manage, harness):
    await nodgate.start(**LOOPBACK)
    body = {"delivery": harness.given()}
    first = await asyncio.gather(*(manage("POST", body=body, key="k") for _ in range(4)))
    await nodgate.restart()

    again = await manage("POST", body=body, key="k")

    assert sorted(it.status for it in first) == [200, 200, 200, 201]
    assert {it.text for it in first} == {again.text}
    assert len(harness.deliveries) == 1
    assert (await manage("POST", body={}, key="k")).code == "idempotency_conflict"
    await manage("DELETE", again)
    assert (await manage("POST", body=body, key="k")).code == "instance_deleted"


@pytest.mark.parametrize(
    "answer",
    [
        lambda got: web.Response(),
        lambda got: web.json_response({"challenge": "another"}),
        lambda got: web.json_response({"challenge": got.json["challenge"]}, status=202),
        lambda got: web.json_response({"pad": "x" * 100_000, "challenge": got.json["challenge"]}),
        lambda got: web.Response(body=b'{"challenge": "\xff"}'),
        lambda got: web.Response(text='{"deep":' + "[" * 100_000),
        lambda got: web.Response(status=307, headers={"Location": "/elsewhere"}),
    ],
)
async def test_nothing_is_saved_until_the_challenge_comes_back(nodgate, manage, harness, answer):
    async def answering(got):
        return answer(got)

    await nodgate.start(**LOOPBACK)
    harness.answer, body = answering, {"delivery": harness.given()}

    failed = await manage("POST", body=body, key="k")

    assert (failed.status, failed.code) == (422, "webhook_verification_failed")
    (told,) = harness.deliveries
    assert (await manage("GET", {"instance": {"id": told.json["instance_id"]}})).status == 404
    harness.answer = None
    assert (await manage("POST", body=body, key="k"))["instance"]["id"] == told.json["instance_id"]


async def test_a_failed_update_changes_nothing_and_a_repeat_undoes_no_later_one(nodgate, manage, harness):
    await nodgate.start(**LOOPBACK)
    made = await manage("POST", body={"instance_name": "first", "delivery": harness.given()})
    wrong = {"instance_name": "second", "delivery": harness.given(signing_secret=new_secret())}

    assert (await manage("PATCH", made, wrong)).status == 422
    assert (await manage("PATCH", made, {})).status == 400
    assert (await manage("GET", made)).json == made["instance"]
    await manage("PATCH", made, {"instance_name": "second"}, key="k")
    await manage("PATCH", made, {"instance_name": "third"})
    assert (await manage("PATCH", made, {"instance_name": "second"}, key="k"))["name"] == "second"
    assert (await manage("GET", made)).json == made["instance"] | {"name": "third"}


@pytest.mark.on_both_databases
async def test_what_is_owed_goes_to_a_new_receiver_unchanged(nodgate, manage, harness, other_harness):
    await nodgate.start(**LOOPBACK)
    made = await manage("POST", body={"delivery": harness.given()})
    harness.status = 410
    asked = await nodgate.ask("ls", **auth(made))
    await eventually(lambda: len(harness.events) >= 2)

    await manage("PATCH", made, {"delivery": other_harness.given()})

    event = (await eventually(lambda: other_harness.events))[0]
    assert event.verified(other_harness.sdk.secret)["request_id"] == asked["id"]
    assert event.body == harness.events[0].body


async def test_removing_the_receiver_ends_what_it_was_owed(nodgate, manage, harness, other_harness, clock):
    await nodgate.start(**LOOPBACK)
    made = await manage("POST", body={"delivery": harness.given()})
    clock.skips, harness.status = 0, 500
    asked = await nodgate.ask(**auth(made))
    await nodgate.decide(asked)

    async def state():
        return (await nodgate.details(asked))["delivery"][0]["state"]

    async def failing():
        return await state() == "failing"

    await eventually(failing)

    assert "delivery" not in (await manage("PATCH", made, {"delivery": None})).json

    assert await state() == "not_sent"
    await nodgate.ask("ls", **auth(made))
    await manage("PATCH", made, {"delivery": other_harness.given()})
    clock.advance(DAY)
    later = await nodgate.ask("pwd", **auth(made))
    await eventually(lambda: other_harness.events)
    assert [it.json["request_id"] for it in other_harness.events] == [later["id"]]


@pytest.mark.on_both_databases
async def test_deleting_revokes_the_token_and_cancels_without_a_webhook(nodgate, manage, harness, telegram):
    await nodgate.start(**LOOPBACK)
    made = await manage("POST", body={"delivery": harness.given()})
    asked, others = await nodgate.ask(**auth(made)), await nodgate.ask("make")
    card = await telegram.card(telegram.users[0], "npm install")

    assert [(await manage("DELETE", made)).status for _ in range(2)] == [204, 204]

    assert (await nodgate.ask(**auth(made))).status == 401
    details = await nodgate.details(asked)
    assert (details["status"], details["cause"]) == ("cancelled", "instance_deleted")
    assert [it["via"] for it in details["delivery"]] == ["telegram"]
    assert await nodgate.status(others) == "pending"
    assert (await manage("GET", made)).status == 404
    assert (await manage("PATCH", made, {"instance_name": "back"})).status == 404
    await eventually(lambda: "Cancelled" in card.text and not card.buttons)


async def test_deleting_leaves_nothing_pending_of_what_was_on_its_way(nodgate, manage):
    await nodgate.start({"limits": {"minute": 1000}})
    made = await manage("POST", body={})
    await nodgate.ask(**auth(made))
    calls = [nodgate.ask(f"make {n}", **auth(made)) for n in range(20)]

    await asyncio.gather(*calls[:10], manage("DELETE", made), *calls[10:])

    assert (await nodgate.call("GET", "/v1/requests?status=pending", who="ana"))["items"] == []


async def test_deleting_wins_over_an_update_that_is_being_verified(nodgate, manage, harness):
    await nodgate.start(**LOOPBACK)
    made = await manage("POST", body={})

    async def delete_first(got):
        await manage("DELETE", made)
        return web.json_response({"challenge": got.json["challenge"]})

    harness.answer = delete_first
    assert (await manage("PATCH", made, {"delivery": harness.given()})).status == 404


@pytest.mark.parametrize(
    ("address", "allowed"),
    [
        ("http://127.0.0.1", []),
        ("https://127.0.0.1", []),
        ("https://localhost", []),
        ("https://[::ffff:127.0.0.1]", []),
        ("http://localhost", ["127.0.0.2"]),
        ("http://2130706433", ["127.0.0.2"]),
    ],
)
async def test_our_own_machine_is_not_dialled_unless_it_is_allowed(
    nodgate, manage, harness, address, allowed
):
    await nodgate.start(allow_webhooks=allowed)
    url = f"{address}:{harness.url.rpartition(':')[2]}/"

    refused = await manage("POST", body={"delivery": harness.given(url=url)})

    assert (refused.status, refused.code) == (400, "invalid_webhook_url")
    assert harness.deliveries == []


async def test_each_delivery_checks_where_the_name_leads_even_on_an_open_connection(nodgate, manage, harness):
    await nodgate.start(**LOOPBACK)
    url = harness.url.replace("127.0.0.1", "localhost")
    own = auth(await manage("POST", body={"delivery": harness.given(url=url)}))
    await nodgate.ask("ls", **own)
    await eventually(lambda: harness.events)
    await nodgate.reconfigure(allow_webhooks=["127.0.0.2"])

    asked = await nodgate.ask(**own)
    await nodgate.decide(asked)

    async def error():
        return (await nodgate.details(asked))["delivery"][0]["error"]

    assert "public HTTPS" in await eventually(error)
    assert len(harness.events) == 1


async def test_the_address_secret_and_token_are_never_stored_in_the_clear(nodgate, manage, harness):
    await nodgate.start(**LOOPBACK)
    made = await manage("POST", body={"delivery": harness.given()}, key="k")
    shown = await manage("GET", made)
    await nodgate.stop()

    stored = b"".join(path.read_bytes() for path in nodgate.home.iterdir() if path.is_file())

    secret = harness.sdk.secret.removeprefix("whsec_")
    assert made["instance"]["id"].encode() in stored
    assert [it for it in (secret, "private-path", auth(made)["token"]) if it.encode() in stored] == []
    assert secret not in made.text + shown.text


async def test_a_locked_vault_stops_provisioning_but_not_deleting(nodgate, manage, harness):
    await nodgate.start(**LOOPBACK)
    made = await manage("POST", body={"delivery": harness.given()})
    nodgate.write(lambda tx, gate: gate.vault.lock(tx))
    await eventually(lambda: nodgate.app.vault.problem)

    assert (await manage("POST", body={"delivery": harness.given()})).code == "vault_locked"
    assert len(harness.deliveries) == 1
    assert (await manage("DELETE", made)).status == 204


async def test_bad_deliveries_are_named_and_verifications_are_limited(nodgate, manage, harness, monkeypatch):
    monkeypatch.setattr("bot.instances.provisioning.VERIFICATIONS", [(2, 60)])
    await nodgate.start(**LOOPBACK)

    async def provision(**changes):
        return await manage("POST", body={"delivery": harness.given(**changes)})

    weak = await provision(signing_secret="whsec_short")
    assert weak.status == 400
    assert "signing_secret" in weak.text
    assert "whsec_short" not in weak.text
    assert (await provision(type="socket")).code == "unsupported_delivery_type"
    assert (await provision()).status == 201
    assert (await provision()).headers["Retry-After"]
