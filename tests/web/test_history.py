"""Looking back: the history, a timeline and a day of activity."""

import re

import pytest

from bot.access.actors import Actor
from bot.requests import voting
from bot.web import history as history_page
from storage import listing, requests
from tests.fakes.chat import eventually


@pytest.mark.on_both_databases
async def test_history_filters_and_pages(nodgate, visitor, clock, monkeypatch):
    await nodgate.start(agents={"other": {"approvers": ["ben"]}})
    await nodgate.ask("ls")
    await nodgate.ask("rm -rf /", who="other", unattended=True, timeout="1h")
    clock.advance(86400)
    run = await nodgate.ask(tool="deploy", path=["nightly", "deployer"], unattended=True)
    clock.advance(120)
    await nodgate.decide(run)
    await nodgate.call("POST", f"/v1/requests/{run['id']}/consume")
    clock.advance(180)
    outcome = f"/v1/requests/{run['id']}/outcome"
    await nodgate.call("POST", outcome, {"status": "failed"}, headers={"Idempotency-Key": "k"})
    ben, day = await visitor("ben"), (await nodgate.details(run))["created_at"][:10]

    for query, numbers in {
        "": [3, 2, 1],
        "agent=other": [2],
        "status=approved": [3, 1],
        "status=approved&asked=1": [3],
        "tool=Bash&high=1": [2],
        "unattended=1&tool=&day=": [3, 2],
        "delegated=1": [3],
        f"day={day}": [3],
        "day=2001-01-01": [],
        "flow=none": [],
        "before=3": [2, 1],
    }.items():
        assert await ben.listed(f"/history?{query}") == numbers, query
    assert "waited 2 min · failed after 3 min" in await ben.read("/history?delegated=1")
    monkeypatch.setattr(history_page, "ROWS", 1)
    assert 'rel="next" href="/history?tool=Bash&amp;before=2"' in await ben.read("/history?tool=Bash")


@pytest.mark.on_both_databases
async def test_searches_that_stop_early_miss_nothing_and_repeat_nothing(nodgate, monkeypatch):
    await nodgate.start(agents={name: {"approvers": ["ana"]} for name in ("b", "c")})
    made = [(n + 1, ("deployer", "b", "c")[n % 3], f"tool{n % 4}") for n in range(40)]
    for _, agent, tool in made:
        await nodgate.ask(tool=tool, who=agent)
    monkeypatch.setattr(listing, "MAX_SCANNED", 5)
    monkeypatch.setattr(listing, "MAX_CHECKED", 3)

    def everything(tx, agents, tool):
        found, before = [], 41
        while before:
            search = listing.Filter(agents, tool=tool, before=before)
            page, before = listing.page(tx, search, 2, lambda request: request.number % 5)
            found += [request.number for request in page]
        return found

    for agents in (None, ["b"], ["b", "c"]):
        for tool in (None, "tool1"):
            wanted = [n for n, a, t in reversed(made) if n % 5 and a in (agents or [a]) and tool in (None, t)]
            assert nodgate.app.db.read_now(lambda tx: everything(tx, agents, tool)) == wanted  # noqa: B023


async def test_the_timeline_runs_from_card_to_webhook_and_resends_it(nodgate, telegram, receiver, visitor):
    await nodgate.start({"webhook": receiver.url})
    asked, ben = await nodgate.ask(), await visitor("ben")
    path = f"/requests/{asked.number}"

    async def shows(words, times=1):
        return (await ben.read(path)).count(words) == times

    await eventually(lambda: shows("A card was sent"))
    await nodgate.app.db.write(
        lambda tx: voting.comment(tx, nodgate.app, Actor("ana", "inbox"), requests.get(tx, 1), "Looks fine")
    )
    await ben.answer(asked)
    await eventually(lambda: shows("The webhook was delivered"))
    await ben.post(f"{path}/resend")
    await eventually(lambda: shows("The webhook was delivered", 2))

    page = await ben.read(path)
    assert "Looks fine" in page
    assert re.findall(r"<p><strong>(.*?)</strong> <time", page) == [
        *("deployer asked", "A card was sent", "Ana commented", "Ben answered", "Approved"),
        *("The webhook was delivered", "Ben had the webhook sent again", "The webhook was delivered"),
    ]


@pytest.mark.on_both_databases
async def test_activity_counts_one_agents_day_in_the_configs_zone(nodgate, visitor, clock):
    clock.advance((20.6 * 3600 - clock.now()) % 86400)  # 02:21 the next day in Kathmandu
    await nodgate.start(timezone="Asia/Kathmandu", agents={"other": {"approvers": ["ana"]}})
    for who in ("deployer", "deployer", "other"):
        await nodgate.ask("ls", who=who)
    asked = await nodgate.ask()
    clock.advance(120)
    await nodgate.decide(asked, "deny")
    ana = await visitor()

    page = await ana.read("/activity")

    assert re.findall(r"<dd>(.*?)</dd>", page) == ["3", "2", "1", "2 min"]
    assert re.findall(r"<title>(\d.*?)</title>", page) == [
        "02:00 · Allowed automatically: 2",
        "02:00 · Denied: 1",
    ]
    assert "made no call that day" in await ana.read(re.search(r'href="(/activity\?day=.*?)"', page)[1])


@pytest.mark.on_both_databases
async def test_history_finds_a_file_in_a_patch_and_who_approved_it(nodgate, visitor):
    await nodgate.start({"quorum": {"high": 2}})
    patch = (
        "*** Begin Patch\n*** Add File: a.txt\n+a\n*** Add File: /etc/config/billing.yaml\n+b\n*** End Patch"
    )
    await nodgate.ask("cat config/billing.yaml")
    await nodgate.decide(await nodgate.ask("make billing"), who="ben")
    patched = await nodgate.ask(tool="apply_patch", arguments={"patch": patch})
    pushed = await nodgate.ask("git push -f")
    for asked, who in ((patched, "ana"), (pushed, "ben"), (pushed, "ana")):
        await nodgate.decide(asked, who=who)
    ana = await visitor()

    for query, numbers in {
        "q=Config/Billing.yaml": [3, 1],
        "q=billing&approver=ana": [3],
        "approver=ben": [4, 2],
        "approver=b%25": [],
        "q=billing&day=2001-01-01": [],
    }.items():
        assert await ana.listed(f"/history?{query}") == numbers, query


@pytest.mark.on_both_databases
async def test_the_tool_filter_respects_the_server_and_removed_agents_are_listed(
    nodgate, visitor, monkeypatch
):
    await nodgate.start(agents={"old": {"approvers": ["ana"]}})
    for server in ("github", "jira"):
        await nodgate.ask(tool="create_issue", server=server, who="old")
    for _ in range(4):
        await nodgate.ask("ls")
    await nodgate.reconfigure()
    monkeypatch.setattr(listing, "MAX_SCANNED", 3)
    ana = await visitor()

    for tool, numbers in {
        "CREATE_issue": [2, 1],
        "GitHub›create_issue": [1],
        "mcp__jira__create_issue": [2],
    }.items():
        assert await ana.listed(f"/history?tool={tool}") == numbers, tool
    assert '<option value="old">old (removed)</option>' in await ana.read("/history")


@pytest.mark.on_both_databases
async def test_activity_counts_what_it_lists_and_the_reader_may_see(nodgate, visitor, clock):
    clock.advance((-300 - clock.now()) % 86400)  # 23:55
    await nodgate.start({"rules": [{"tool": "refund", "approvers": ["dee"]}]}, timezone="UTC")
    late, _ = await nodgate.ask(timeout="1h"), await nodgate.ask(tool="refund", timeout="1h")
    day = (await nodgate.details(late))["created_at"][:10]
    clock.advance(600)
    await nodgate.decide(late)
    admin, ben = await visitor(), await visitor("ben")

    page = await ben.read(f"/activity?day={day}")

    assert re.findall(r"<title>(\d.*?)</title>", page) == ["23:00 · Approved: 1"] and "refund" not in page
    assert await ben.listed(f"/activity?day={day}") == [late.number]
    assert re.findall(r"<dd>(.*?)</dd>", await admin.read(f"/activity?day={day}"))[0] == "2"
    assert "made no call that day" in await admin.read("/activity")


async def test_the_timeline_folds_attempts_that_failed_in_the_same_way(nodgate, receiver, visitor, clock):
    receiver.status = 503
    await nodgate.start({"webhook": receiver.url})
    asked = await nodgate.ask()
    await nodgate.decide(asked)

    async def failed_twice():
        clock.advance(1)
        return (await nodgate.events(asked)).count("webhook.failed") > 1

    await eventually(failed_twice)

    page = await (await visitor()).read(f"/requests/{asked.number}")
    assert page.count("The webhook failed") == 1 and f"{receiver.url[7:]} answered 503." in page


async def test_an_answered_question_can_be_found_and_its_timeline_is_in_words(nodgate, visitor):
    await nodgate.start()
    await nodgate.ask("ls")
    body = {"question": "Where?", "choices": ["Europe", "America", "Asia"], "multiple": True}
    asked = await nodgate.call("POST", "/v1/questions", body)
    await nodgate.call("POST", f"/v1/requests/{asked['id']}/decision", {"answer": "1, 3"}, who="ana")
    ana = await visitor("ana")

    timeline = await ana.read("/requests/2")

    assert await ana.listed("/history?status=answered") == [2]
    assert timeline.count("Europe, Asia") >= 2
    assert not re.search(r"request\.answered|option-\d", timeline)
