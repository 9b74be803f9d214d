import json

import pytest

from tests.fakes.chat import eventually

VALUE = "plum/orchard-lantern"


@pytest.mark.on_both_databases
async def test_a_value_stored_later_is_masked_wherever_people_saw_it(nodgate, telegram, run):
    await nodgate.start()
    head = run("audit", "verify").out.split()[-1]
    escaped = json.dumps({"tool": "send", "arguments": {"to": VALUE}}).replace("/", "\\/").encode()
    asked = [
        await nodgate.ask(f"deploy {VALUE}"),
        await nodgate.ask(f"deploy {'x' * 138} {VALUE}"),  # its summary ends half way through
        await nodgate.ask(tool="save", arguments={"text": "Some words. " * 500 + VALUE}),
        await nodgate.call("POST", "/v1/requests", escaped),
        await nodgate.ask("make"),
    ]
    card = await telegram.card(telegram.users[0], f"deploy {VALUE}")
    await nodgate.decide(asked[-1], "deny", note=f"Not with {VALUE}, please")
    assert len((await nodgate.call("GET", "/v1/requests?q=orchard"))["items"]) == 4

    assert (await nodgate.cli("vault", "set", "DEPLOY_KEY", input=VALUE)).code == 0

    assert "orchard" not in str([await nodgate.details(it, "events") for it in asked])
    assert (await nodgate.details(asked[-1], "events"))["events"][-2]["data"][
        "note"
    ] == "Not with ••••, please"
    assert (await nodgate.call("GET", "/v1/requests?q=orchard"))["items"] == []
    await eventually(lambda: "deploy ••••" in card.text)
    await telegram.tap(telegram.users[0], card, "Approve")
    assert (await nodgate.ended(asked[0]))["arguments"] == {"command": f"deploy {VALUE}"}
    assert run("vault", "lock").code == 0
    assert "orchard" not in run("audit", "export").out
    verified = run("audit", "verify", "--head", head)
    assert (verified.code, "5 masked again" in verified.out) == (0, True)


async def test_the_server_masks_what_another_process_left_unmasked(nodgate):
    await nodgate.start()
    asked = await nodgate.ask(f"deploy {VALUE} second-secret-value")
    await nodgate.decide(asked, note=f"{VALUE} and second-secret-value")

    for value, expected in (
        (VALUE, "•••• and second-secret-value"),
        ("second-secret-value", "•••• and ••••"),
    ):
        nodgate.store({f"KEY_{len(value)}": value})

        async def notes(expected=expected):
            details = await nodgate.details(asked, "events")
            return {it.get("note") for it in (details, *(e["data"] for e in details["events"]))} == {
                None,
                expected,
            }

        await eventually(notes)


async def test_check_masks_the_vaults_values(nodgate):
    nodgate.configure()
    nodgate.store({"DEPLOY_KEY": VALUE})
    ran = await nodgate.cli("check", f"rm -rf /srv/{VALUE}")
    assert ("••••" in ran.out, "orchard" in ran.out) == (True, False)
    await nodgate.cli("vault", "lock")
    ran = await nodgate.cli("check", f"rm -rf /srv/{VALUE}")
    assert (ran.code, "orchard" in ran.out, "locked" in ran.err) == (0, False, True)


async def test_notifications_and_comments_are_masked_whether_sent_or_still_queued(nodgate, chat):
    ana = chat.users[0]
    await nodgate.start()
    await nodgate.call("POST", "/v1/notifications", {"text": f"First {VALUE}", "listen": "30m"})
    first = await chat.card(ana, "First")
    await chat.say(ana, ana, f"Now use {VALUE}", reply_to=first)
    await nodgate.ask("make")
    await chat.say(ana, ana, f"Is {VALUE} right?", reply_to=await chat.card(ana, "make"))
    await chat.post(ana, "Kept as a comment")
    chat.fail("500", times=10_000)
    task = f"{'x' * 63} {VALUE} and more"  # what is shown of it ends half way through
    await nodgate.call("POST", "/v1/notifications", {"text": f"Second {VALUE}", "context": {"task": task}})

    assert (await nodgate.cli("vault", "set", "DEPLOY_KEY", input=VALUE)).code == 0
    chat.heal()

    await nodgate.restart()
    assert "orchard" not in (await chat.post(ana, "Second ")).text
    await eventually(lambda: not chat.posts_in(ana, "orchard"))
    assert "Now use ••••" in first.text
