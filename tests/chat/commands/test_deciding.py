"""Deciding by command."""

import pytest

LONG = "npm install " + "left-pad " * 1200 + "THE-END"


async def statuses(nodgate, *asked):
    return [await nodgate.status(it) for it in asked]


@pytest.mark.on_both_databases
@pytest.mark.all_capabilities
async def test_a_number_decides_that_request_alone(nodgate, chat, talk):
    await nodgate.start()
    asked = [await nodgate.ask(f"npm install p{n}") for n in range(4)]
    ana = talk("ana")

    assert "#2 · ✅ Approved by Ana" in await ana.said("/approve 2")
    assert "#3 · ✅" in await ana.said("/approve  #３")
    assert "#1 · ❌ Denied by Ana" in await ana.said("/approve deny 1 use the lockfile")
    assert await statuses(nodgate, *asked) == ["denied", "approved", "approved", "pending"]
    assert (await nodgate.details(asked[0]))["note"] == "use the lockfile"
    assert not (await chat.post(ana.chat, "npm install p1")).buttons

    assert "Too late: ✅ Approved by Ana" in await ana.said("/deny 2")
    assert "Denied by Ana" in await ana.said("/deny #4")
    assert "no request #99" in await ana.said("/approve 99")


async def test_a_bare_or_qualified_command_decides_nothing(nodgate, chat, talk):
    await nodgate.start()
    asked, ana = await nodgate.ask(), talk("ana")

    for bare in ("/approve", "/deny"):
        assert "Check each call" in await ana.said(bare)
    assert "1 waiting" in await ana.said("/approve list")
    for unclear in ("/approve 1 but only on staging", "/approve all except 1"):
        assert "Nothing was decided" in await ana.said(unclear)
    for nothing in ("/approve 0", "/approve -1", "/approve 1.5", "/approve " + "9" * 40, "yes"):
        assert await ana.said(nothing)
    assert await nodgate.status(asked) == "pending"


async def test_a_number_whose_card_is_not_here_shows_the_call_first(nodgate, chat, talk):
    await nodgate.start()
    first, second, ben = await nodgate.ask("npm install a"), await nodgate.ask("npm install b"), talk("ben")

    confirmation = await ben.shown("/approve 1")
    assert "🟡 MEDIUM" in confirmation.text and "npm install a" in confirmation.text
    refusal = await ben.shown("/deny 2 not today")
    assert await statuses(nodgate, first, second) == ["pending", "pending"]

    await ben.tap(confirmation, "Approve #1")
    await ben.tap(refusal, "Deny #2")
    assert await statuses(nodgate, first, second) == ["approved", "denied"]
    assert (await nodgate.details(second))["note"] == "not today"
    assert "Approved by Ben" in confirmation.text and not confirmation.buttons


@pytest.mark.all_capabilities
async def test_a_card_that_was_never_delivered_does_not_count_as_shown(nodgate, chat, talk):
    await nodgate.start()
    chat.fail("forbidden")
    asked, ana = await nodgate.ask(), talk("ana")
    assert "Approve #1" in str((await ana.shown("/approve 1")).buttons)
    assert await nodgate.status(asked) == "pending"


@pytest.mark.on_both_databases
@pytest.mark.all_capabilities
async def test_the_confirming_tap_is_bound_to_the_calls_that_it_showed(nodgate, chat, talk):
    await nodgate.start()
    shown = [await nodgate.ask(it) for it in ("npm install", "rm -rf /srv/data", "make build")]
    ana = talk("ana")
    confirmation = await ana.shown("/approve all")
    assert all(it in confirmation.text for it in ("npm install", "🔴 HIGH", "rm -rf /srv/data", "make build"))
    data, late = confirmation.button("Approve these 3"), await nodgate.ask("npm install late")

    await ana.tap(confirmation, data=data)
    assert await statuses(nodgate, *shown, late) == ["approved"] * 3 + ["pending"]
    await ana.tap(confirmation, data=data)
    assert await nodgate.status(late) == "pending"
    assert (await nodgate.events(shown[0])).count("vote.cast") == 1


async def test_what_ended_meanwhile_is_reported_and_the_rest_counts(nodgate, chat, talk, clock):
    await nodgate.start()
    asked = [
        await nodgate.ask(f"npm install p{n}", timeout=time) for n, time in enumerate(["1h", "2m", "1h"])
    ]
    ana = talk("ana")
    confirmation = await ana.shown("/approve all")
    await nodgate.decide(asked[0], "deny", "ben")
    clock.advance(130)

    assert "counted for 1 of 3" in await ana.told(confirmation, "Approve these 3")
    assert await statuses(nodgate, *asked) == ["denied", "expired", "approved"]
    assert "Denied by Ben" in confirmation.text and "Expired" in confirmation.text


async def test_a_tool_is_picked_by_name_and_never_taken_for_a_number_or_a_command(nodgate, chat, talk):
    await nodgate.start()
    asked = [
        await nodgate.ask(tool=name, arguments={"n": 1}, risk="medium")
        for name in ("frob", "1", "list", "all", "pause")
    ]
    shell, ana = await nodgate.ask(tool="exec", arguments={"command": "npm install"}), talk("ana")

    await ana.tap(await ana.shown("/approve EXEC"), "Approve #6")
    assert await nodgate.status(shell) == "approved"
    assert "5 waiting" in await ana.said("/approve list")
    assert "Which agent" in await ana.said("/approve pause")
    for number, name in ((2, "1"), (3, "list"), (4, "all")):
        assert f"✅ Approve #{number}" in (await ana.shown(f"/approve tool {name}")).buttons
    await ana.send("/approve 1")
    assert await statuses(nodgate, *asked) == ["approved"] + ["pending"] * 4
    assert "Nothing like that" in await ana.said("/approve nosuchtool")


async def test_several_numbers_need_the_tap_and_dismissing_it_decides_nothing(nodgate, chat, talk):
    await nodgate.start()
    asked, ana = [await nodgate.ask(f"npm install p{n}") for n in range(3)], talk("ana")
    dismissed = await ana.shown("/approve all")
    data = dismissed.button("Approve these 3")
    await ana.tap(dismissed, "Dismiss")
    await ana.tap(dismissed, data=data)
    assert not dismissed.buttons

    await ana.tap(await ana.shown("/approve 1, #3"), "Approve these 2")
    assert await statuses(nodgate, *asked) == ["approved", "pending", "approved"]
    await ana.tap(await ana.shown("/deny all wrong branch"), "Deny #2")
    assert (await nodgate.details(asked[1]))["note"] == "wrong branch"


async def test_every_argument_is_in_the_chat_before_the_confirming_button(nodgate, chat, talk):
    await nodgate.start({"channels": []})
    await nodgate.ask(tool="Bash", arguments={"command": "npm install", "env": "SHORT-MARK"}, cwd="/srv/app")
    await nodgate.ask(LONG)
    ana = talk("ana")

    file, card, confirmation = await ana.send("/approve all")
    assert b"THE-END" in file.file and "#2" in card.text and card.buttons
    assert "SHORT-MARK" in confirmation.text and "/srv/app" in confirmation.text
    await ana.tap(confirmation, "Approve these 2")
    assert "Approved by Ana" in card.text


async def test_the_tap_waits_for_a_long_calls_card(nodgate, chat, talk):
    await nodgate.start({"channels": []})
    asked, ana = await nodgate.ask(LONG), talk("ana")
    chat.fail("forbidden", times=2)  # its file, and the card without it
    confirmation = await ana.shown("/approve all")

    assert "has not arrived yet" in await ana.told(confirmation, "Approve #1")
    assert await nodgate.status(asked) == "pending"


async def test_an_approval_that_means_more_is_left_to_its_own_card(nodgate, chat, talk):
    await nodgate.start({"channels": [], "rules": [{"tool": "frob", "ask": "once"}]})
    plain = await nodgate.ask()
    others = [
        await nodgate.ask(tool="plan", arguments={"plan": "Ship it"}),
        await nodgate.ask(tool="frob", arguments={"n": 1}),
        await nodgate.ask(tool="publish", choices=["approved", "rejected"]),
    ]
    ana = talk("ana")
    *cards, confirmation = await ana.send("/approve all")
    assert len(cards) == 3 and "own cards: #2, #3, #4" in confirmation.text
    await ana.tap(confirmation, "Approve #1")
    assert await statuses(nodgate, plain, *others) == ["approved"] + ["pending"] * 3


async def test_each_tapper_casts_their_own_vote(nodgate, chat, talk):
    config = {"channels": [f"{chat.name}-group"], "quorum": 2, "approvers": ["ana", "ben", "dee"]}
    await nodgate.start(config | {"self_approval": False})
    token = nodgate.token(person="dee")
    asked = [await nodgate.ask(f"npm install p{n}", token=token) for n in range(2)]
    confirmation = await talk("ana", 0).shown("/approve all")

    assert "not an approver" in await talk("eli", 0).told(confirmation, "Approve these 2")
    assert "not an approver" in await talk("cy", 0).told(confirmation, "Dismiss")
    assert "Someone else" in await talk("dee", 0).told(confirmation, "Approve these 2")
    assert "Someone else" in await talk("dee", 0).said("/approve 1")
    for _ in range(2):
        await talk("ana", 0).tap(confirmation, "Approve these 2")
    assert await statuses(nodgate, *asked) == ["pending"] * 2 and "1 more needed" in confirmation.text
    await talk("ben", 0).tap(confirmation, "Approve these 2")
    assert await statuses(nodgate, *asked) == ["approved"] * 2


@pytest.mark.all_capabilities
async def test_a_confirmation_outlives_a_restart_and_works_only_in_its_chat(nodgate, chat, talk):
    await nodgate.start()
    asked, ana, ben = await nodgate.ask(), talk("ana"), talk("ben")
    confirmation, elsewhere = await ana.shown("/approve all"), await ben.shown("/help")
    await nodgate.restart()

    assert "unknown here" in await ben.told(elsewhere, data=confirmation.button("Approve #1"))
    await ana.send("yes", reply_to=confirmation)  # a list of calls is not a card
    assert await nodgate.status(asked) == "pending"
    await ana.tap(confirmation, "Approve #1")
    assert await nodgate.status(asked) == "approved"
