import asyncio
import json
from collections import Counter

from bot.config.model import DAY
from tests.fakes.chat import eventually
from tests.harness import MovableClock


async def audit_kinds(replica):
    """Once the chain has been found intact."""
    verified, exported = await asyncio.gather(replica.cli("audit", "verify"), replica.cli("audit", "export"))
    assert verified.code == 0, verified
    return Counter(json.loads(line)["kind"] for line in exported.out.splitlines())


async def test_replicas_that_start_together_on_an_empty_database_make_one_schema_and_one_vault(fleet):
    for _ in range(4):
        replica = await fleet.add()
        key = replica.home / "vault.key"
        replica.extra_env["NODGATE_VAULT_KEY"] = key.read_text()
        key.unlink()

    await asyncio.gather(*(replica.launch() for replica in fleet))

    token = (await fleet[0].cli("token", "agent", "deployer")).out.strip()
    arguments = {"token": "ghp_" + "a1B2" * 9}  # so it is stored sealed
    asked = [await replica.ask(tool="deploy", arguments=arguments, token=token) for replica in fleet]
    assert [it.number for it in asked] == [1, 2, 3, 4]
    assert [(await fleet[0].get(it, token=token))["arguments"] for it in asked] == [arguments] * 4
    details = [await fleet[0].call("GET", f"/v1/requests/{it['id']}/details", token=token) for it in asked]
    assert len({it["digest"] for it in details}) == 1
    assert (await audit_kinds(fleet[0]))["config.loaded"] == 1


async def test_a_decision_on_one_replica_wakes_a_poll_on_another(fleet):
    first, second = await fleet.spawn()
    asked = await first.ask()
    poll = asyncio.create_task(first.get(asked, wait=30))
    assert not (await asyncio.wait([poll], timeout=0.5))[0]

    await second.decide(asked)

    assert (await asyncio.wait_for(poll, 10))["status"] == "approved"


async def test_limits_keys_decisions_and_approvals_count_once_across_replicas(fleet):
    await fleet.spawn(agent={"limits": {"minute": 25}})
    token = fleet[0].token()

    tries = await asyncio.gather(
        *(replica.ask(f"make {n}", key=f"key {n}", token=token) for n in range(40) for replica in fleet)
    )

    asked = [it for it in tries if it.status == 201]
    assert Counter(it.status for it in tries) == {201: 25, 200: 25, 429: 30}
    assert sorted(it.number for it in asked) == list(range(1, 26))
    for request in asked[:10]:
        votes = await asyncio.gather(fleet[0].decide(request), fleet[1].decide(request, "deny", who="ben"))
        assert sorted(it.status for it in votes) == [200, 409]
    for request in asked[10:20]:
        await fleet[0].decide(request)
        path = f"/v1/requests/{request['id']}/consume"
        spends = await asyncio.gather(*(replica.call("POST", path) for replica in fleet))
        assert sorted(it.status for it in spends) == [200, 409]
    kinds = await audit_kinds(fleet[1])
    assert (kinds["request.approved"] + kinds["request.denied"], kinds["request.consumed"]) == (20, 10)


async def test_a_budget_is_exact_across_replicas_and_a_kill(fleet):
    budget = [{"day": 3, "sum": "amount"}, {"day": 1, "per": "order"}]
    await fleet.spawn(agent={"rules": [{"tool": "refund", "risk": "low", "ask": "never", "budget": budget}]})
    token = fleet[0].token()

    async def refunded(orders):
        calls = [(it, {"amount": 0.1, "order": order}) for order in orders for it in fleet]
        tries = await asyncio.gather(*(it.ask(tool="refund", arguments=a, token=token) for it, a in calls))
        assert {it.cause for it in tries} == {"rule", "budget"}
        return sorted(it["arguments"]["order"] for it in tries if it["status"] == "approved")

    assert await refunded(range(20)) == list(range(20))
    await fleet[0].kill()
    await fleet[0].launch()
    later = await refunded(range(10, 50))
    assert (len(later), len(set(later) - set(range(20)))) == (10, 10)


async def test_each_timer_fires_once_and_each_webhook_is_sent_once(fleet, receiver):
    await fleet.spawn(agent={"remind_after": "1s", "webhook": receiver.url})

    asked = await asyncio.gather(*(it.ask(f"make {n}", timeout="4s") for n in range(15) for it in fleet))

    await receiver.delivery(30)
    kinds = await audit_kinds(fleet[0])
    assert (kinds["request.reminded"], kinds["request.expired"], kinds["vault.set"]) == (30, 30, 1)
    secret = fleet[0].read(lambda _, gate: gate.vault.get("WEBHOOK_SECRET", "deployer"))
    delivered = [it.verified(secret)["request_id"] for it in receiver.deliveries]
    assert sorted(delivered) == sorted(it["id"] for it in asked)


async def test_each_day_brings_one_digest(fleet, open_chat):
    clock, chat = MovableClock(), await open_chat("telegram")
    chat.now = clock.now
    for _ in range(2):  # in this process, for the sake of the clock
        await (await fleet.add(chat, clock=clock, digest={"at": "09:00", "channels": ["telegram"]})).start()
    fleet[0].store(chat.add_bot().secrets)

    def digests():
        return [post for post in chat.posts if post.file is None and "digest" in post.text.lower()]

    for day in (1, 2):
        await fleet[day % 2].ask("ls")
        await asyncio.sleep(1.5)  # every replica looks once a second
        assert len(digests()) == day - 1
        clock.advance(DAY)
        await eventually(digests if day == 1 else lambda: digests()[1:])
    await asyncio.sleep(1.5)
    assert len(digests()) == 2


async def test_a_revoked_token_stops_working_on_every_replica(fleet):
    await fleet.spawn()
    token = fleet[0].token()

    async def all_answer(status):
        return [(await it.ask("ls", token=token)).status for it in fleet] == [status] * 2

    assert await all_answer(201)

    await fleet[0].cli("token", "revoke", token)

    await eventually(lambda: all_answer(401), 5)


async def test_a_new_secret_a_lock_and_an_unlock_reach_every_replica(fleet, open_chat):
    chat = await open_chat("telegram")
    first, second = await fleet.spawn(chat)
    old, new = chat.bots[0], chat.add_bot()
    asked = await first.ask(tool="deploy", arguments={"token": "ghp_" + "a1B2" * 9})

    async def all_answer(status):
        return [(await it.get(asked)).status for it in fleet] == [status] * 2

    await first.cli("vault", "set", "TELEGRAM_BOT_TOKEN", input=new.secrets["TELEGRAM_BOT_TOKEN"])
    await eventually(lambda: chat.listening(new) and not chat.listening(old), 10)

    await first.cli("vault", "passphrase", input="correct horse\n")
    await first.cli("vault", "lock")
    await eventually(lambda: all_answer(503), 5)
    await eventually(lambda: not chat.listening(new), 5)

    assert (await second.cli("vault", "unlock", input="correct horse\n")).code == 0
    await eventually(lambda: all_answer(200), 5)
    await fleet.roles(chat)
