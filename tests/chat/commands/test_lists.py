"""Lists, history and status, and that every answer fits."""

import asyncio

import pytest

from tests.fakes.chat import eventually

HOSTILE = [
    "<!channel> @everyone <@U01ANA> /approve all https://evil.example [x](https://evil.example)",
    "``` `` ` **bold** &<>" * 30,
    "界\u202e\u200b\u030a\t\n" * 200,
    '"\\' * 300,
]


async def test_the_list_pages_and_its_numbers_fetch_cards(nodgate, chat, talk):
    await nodgate.start({"channels": []})
    asked, ana = [await nodgate.ask(f"npm install p{n}") for n in range(1, 14)], talk("ana")
    await nodgate.decide(asked[0])

    first = await ana.shown("/approve list")
    assert "12 waiting" in first.text and "npm install p2" in first.text and "#1" not in first.buttons
    assert "npm install p13" in await ana.told(first, "More")
    assert "Approve" not in str(first.buttons)

    await ana.tap(first, data=first.buttons["#3"])
    await ana.tap(await chat.card(ana.chat, "Run "), "Approve")
    assert await nodgate.status(asked[2]) == "approved"
    assert "#3 · ✅ Approved by Ana" in await ana.told(first, data=first.buttons["#3"])


async def test_impatient_taps_fetch_one_card_and_one_list(nodgate, telegram, talk, clock):
    await nodgate.start({"channels": []})
    await nodgate.ask()
    ana = talk("ana")
    listing, status = await ana.shown("/approve list"), await ana.shown("/status")
    telegram.fail("429", seconds=20)
    for _ in range(3):
        await telegram.tap(ana.user, listing, "#1")
        await telegram.tap(ana.user, status, "Show what is waiting")
    await eventually(lambda: clock.advance(1) or len(telegram.posts) >= 4)
    await ana.settled()
    assert len(telegram.posts) == 4


@pytest.mark.on_both_databases
async def test_history_has_what_people_were_asked_latest_ending_first(nodgate, chat, talk, clock):
    await nodgate.start()
    ana = talk("ana")
    assert "Nothing has been decided" in await ana.said("/approve history")
    slow, denied = await nodgate.ask("npm install slow", timeout="1h"), await nodgate.ask("npm install no")
    expiring = await nodgate.ask("npm install late", timeout="1m")
    await nodgate.ask("ls")
    await nodgate.decide(denied, "deny", "ben")
    clock.advance(70)
    await nodgate.ended(expiring)
    await nodgate.decide(slow)

    lines = (await ana.shown("/approve history")).text.split("\n")[1::2]
    assert [line.split(" · ")[2:4] for line in lines] == [
        ["#1", "✅ Approved by Ana"],
        ["#3", "⌛ Expired"],
        ["#2", "❌ Denied by Ben"],
    ]


async def test_status_counts_and_names_trouble_to_those_it_concerns(nodgate, chat, talk):
    other = {"approvers": ["cy"], "channels": [f"{chat.name}-group"]}
    await nodgate.start(agents={"other": other})
    chat.fail("forbidden", times=None, chat=chat.groups[0])
    await nodgate.ask()
    await nodgate.ask(who="other")
    await talk("ana").send("/pause deployer")

    admins, bens = await talk("ana").said("/status"), await talk("ben").said("/status")
    assert "deployer · 1 waiting · ⏸ paused" in admins and "other · 1 waiting" in admins
    assert f"Not delivered to {chat.name}-group" in admins
    assert "deployer · 1 waiting" in bens and "other" not in bens and "Not delivered" not in bens


@pytest.mark.strict
async def test_every_answer_fits_and_keeps_hostile_text_inert(nodgate, chat, talk, unpaced):
    name = "a" * 64
    await nodgate.start(agents={name: {"approvers": ["ana"]}})
    ana, asked = talk("ana"), []
    for n in range(24):
        text = HOSTILE[n % 4]
        more = {"session_id": f"{n}{text[:100]}", "cwd": "/" + text[:60]}
        asked.append(await nodgate.ask(tool=f"{n}{text[:50]}", arguments={"x": text}, who=name, **more))
        assert asked[-1]["status"] == "pending"
    for it in asked[:12]:
        await nodgate.decide(it, "deny")

    for command in ("/approve list", "/approve history", "/mode", "/mode auto", "/status", "/approve all"):
        post = await ana.shown(command)
        assert post.buttons or command.endswith("history"), post.text
    await ana.tap(post, "Approve")
    await ana.tap(await ana.shown("/mode auto"), "1.")
    assert "Mode auto" in await ana.said("/grants")
    assert [post.live for post in chat.posts if post.live] == []


async def test_thousands_of_pending_requests_still_make_one_message(
    nodgate, telegram, slack, open_chat, talk
):
    nodgate.use(await open_chat("discord"))
    await nodgate.start({"channels": [], "timeout": "1h"})
    for start in range(0, 2000, 200):
        await asyncio.gather(*(nodgate.ask(f"npm install p{start + n}") for n in range(200)))

    for fake in nodgate.chats.values():
        ana = talk("ana", on=fake)
        (listing,), (confirmation,) = await ana.send("/approve list"), await ana.send("/approve all")
        assert "2000 waiting" in listing.text and "More are waiting" in confirmation.text
        assert f"✅ Approve these {confirmation.text.count('npm install p')}" in confirmation.buttons


async def test_help_shows_commands_as_the_platform_types_them(nodgate, chat, talk):
    await nodgate.start()
    for command in ("/help", "/start"):
        lines = [line.split(" · ")[0] for line in (await talk("ana").said(command)).split("\n")]
        assert "/approve 42" in lines and "/approve list" in lines
        assert ("/approve status" if chat.name == "slack" else "/status") in lines


async def test_the_menu_is_set_in_both_languages(nodgate, telegram):
    await nodgate.start()
    menus = telegram.bots[0].menus
    await eventually(lambda: set(menus) == {None, "en", "zh"})
    assert {"approve", "deny", "grants", "mode", "pause", "resume", "digest", "status"} <= set(menus["zh"])


async def test_the_home_page_lists_and_only_fetches_cards(nodgate, slack, talk):
    await nodgate.start({"channels": ["slack-group"]})
    asked, ben = await nodgate.ask(), talk("ben")
    home, strangers = await slack.open_home(ben.user), await slack.open_home(slack.users[4])
    assert "npm install" in home.text and list(home.buttons) == ["#1"]
    assert slack.users[4] in strangers.text and "deployer" not in strangers.text
    assert "Nothing is waiting" in (await slack.open_home(slack.users[2])).text

    for name in ("eli", "cy"):
        await talk(name).tap(strangers, data=home.button("#1"))
        assert not slack.posts_in(talk(name).chat)
    await ben.tap(home, data="home:approve")
    assert await nodgate.status(asked) == "pending"
    await ben.tap(home, "#1")
    await eventually(lambda: "in our private chat" in home.text)
    await ben.tap(await slack.card(ben.chat), "Approve")
    assert await nodgate.status(asked) == "approved"


async def test_a_digest_on_request_covers_the_askers_agents_and_leads_to_cards(nodgate, chat, talk):
    await nodgate.start(agents={"other": {"approvers": ["cy"]}})
    asked, ben = await nodgate.ask(), talk("ben")
    await nodgate.ask(who="other")
    digest = await ben.shown("/digest")
    assert "Still waiting: 1\n" in digest.text and "other" not in digest.text
    assert "no agent" in await talk("dee").said("/digest")

    assert "1 waiting" in await ben.told(digest, "List all")
    await ben.tap(digest, "Decide #1")
    await ben.tap(await chat.card(ben.chat, "Run "), "Approve")
    assert await nodgate.status(asked) == "approved"


async def test_a_group_without_cards_gets_only_those_that_its_digest_covers(nodgate, chat, talk):
    morning = {chat.name: chat.groups[1], "cards": False}
    other = {"approvers": ["ben"]}
    await nodgate.start({"channels": ["morning"]}, channels={"morning": morning}, agents={"other": other})
    asked, ben = await nodgate.ask(), talk("ben", 1)
    await nodgate.ask(who="other")
    digest = await ben.shown("/digest")
    data = digest.button("Decide #1")

    assert "unknown here" in await ben.told(digest, data=data[:-1] + "2")
    assert "unknown here" in await talk("cy", 1).told(digest, data=data)
    assert "no request #1" in await ben.said("/approve 1")
    assert "npm install" in await ben.told(digest, data=data)
    assert "Approved by Ben" in await ben.said("/approve 1")
    assert await nodgate.status(asked) == "approved"
