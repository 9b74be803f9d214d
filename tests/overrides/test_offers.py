"""Calls here are data to classify. None is ever run."""

import pytest

from storage import overrides
from storage.models import Override
from tests.fakes.chat import eventually

DAY = 86400
HERE = {"cwd": "/srv/app/web", "project": "/srv/app"}
ROOMY = {"limits": {"minute": 1000}}


def bash(command, **context):
    return {"command": command, **HERE, **context}


def tool(name, server=None, /, **arguments):
    return {"tool": name, "arguments": arguments, **({"server": server} if server else {}), **HERE}


async def offered(nodgate, asked, who="ana"):
    return [offer["id"] for offer in (await nodgate.details(asked, who=who))["offers"]]


async def take(nodgate, call, offer, who="ana"):
    return await nodgate.decide(await nodgate.ask(**call), "approve", who, offer=offer)


@pytest.mark.parametrize(
    ("call", "offer", "covered", "asking"),
    [
        (
            tool("Edit", file_path="/srv/app/a.py"),
            "project",
            [bash("pytest && git commit -am x"), tool("Write", file_path="../b.py"), bash("make > /tmp/log")],
            [
                *map(
                    bash, ("git push", "npm install zod", "frobnicate", "python3 -c 'print(1)'", "rm -rf src")
                ),
                bash("pytest && git push"),
                bash("pytest", cwd="/srv/other", project="/srv/other"),
                bash("cd /srv/other && make"),
                tool("Write", file_path="/srv/other/a.py"),
                tool("write_file", "fs", path="/srv/app/a.py"),
            ],
        ),
        (
            tool("get_issue", "github", number=1),
            "reads",
            [tool("list_pull_requests", "github"), tool("search_code", "github", query="x")],
            [tool("create_issue", "github"), tool("get_issue", "gitlab"), tool("get_secret", "github")],
        ),
        (
            tool("send_email", to="a@example.com", body="x"),
            "grant",
            [tool("send_email", to=["A@example.com"], body="y")],
            [
                tool("send_email", to="b@example.com"),
                tool("send_email", to="a@example.com", bcc="b@example.com"),
            ],
        ),
        (
            tool("database_query", sql="UPDATE orders SET a = 1 WHERE id = 1"),
            "grant",
            [tool("database_query", sql="update orders set b = 2 where id = 9")],
            [
                tool("database_query", sql="UPDATE accounts SET a = 1 WHERE id = 1"),
                tool("database_query", sql="INSERT INTO orders VALUES (1)"),
            ],
        ),
        (bash("make", turn_id="1"), "turn", [bash("git push", turn_id="1")], [bash("make", turn_id="2")]),
    ],
)
async def test_an_offer_covers_what_it_says_until_it_lapses(nodgate, clock, call, offer, covered, asking):
    await nodgate.start(ROOMY)
    assert (await take(nodgate, call, offer))["status"] == "approved"
    assert [it for it in covered if (await nodgate.ask(**it))["status"] != "approved"] == []
    assert [it for it in asking if (await nodgate.ask(**it))["status"] != "pending"] == []
    clock.advance(DAY + 1)
    assert (await nodgate.ask(**covered[0]))["status"] == "pending"


@pytest.mark.parametrize(
    ("call", "settings", "offers"),
    [
        (bash("pytest"), {}, ["turn", "grant", "project"]),
        (bash("git push"), {}, ["turn", "grant"]),
        (tool("get_issue", "github"), {}, ["turn", "grant", "reads"]),
        (bash("pytest"), {"rules": [{"tool": "Bash", "for": "1h"}]}, ["turn", "grant"]),
        (bash("pytest"), {"grants": False}, []),
        (bash("pytest"), {"quorum": 2}, []),
        (bash("rm -rf src"), {}, []),
    ],
)
async def test_only_what_details_lists_can_be_taken(nodgate, call, settings, offers):
    await nodgate.start(settings)
    asked = await nodgate.ask(**call)
    assert await offered(nodgate, asked) == offers
    for offer in {"turn", "grant", "project", "reads", "always"} - set(offers):
        assert (await nodgate.decide(asked, offer=offer)).json["error"]["code"] == "not_offered"
    assert (await nodgate.decide(asked, "deny", offer="grant")).json["error"]["code"] == "not_offered"
    assert await nodgate.status(asked) == "pending"


@pytest.mark.on_both_databases
async def test_always_is_for_whoever_gave_the_same_grant_before_and_lasts_until_revoked(nodgate, clock):
    await nodgate.start()
    await take(nodgate, bash("pytest"), "grant")
    clock.advance(DAY + 1)
    assert "always" not in await offered(nodgate, await nodgate.ask(**bash("git push")))
    asked = await nodgate.ask(**bash("pytest -q"))
    assert "always" not in await offered(nodgate, asked, "ben")
    assert (await nodgate.decide(asked, who="ben", offer="always")).json["error"][
        "code"
    ] == "not_given_before"
    assert (await nodgate.details(asked))["offers"][-1] == {"id": "always", "label": "Always allow pytest"}

    await nodgate.decide(asked, offer="always")
    clock.advance(400 * DAY)
    assert (await nodgate.ask(**bash("pytest"))).cause == "grant"
    assert "pytest" in (await nodgate.cli("grants")).out
    [grant] = nodgate.read(lambda tx, app: overrides.live(tx))
    await nodgate.cli("grants", "revoke", str(grant.id))
    assert (await nodgate.ask(**bash("pytest")))["status"] == "pending"


async def test_the_card_warns_of_the_project_grant_and_a_tap_settles_what_it_covers(nodgate, chat):
    await nodgate.start()
    edit = await nodgate.ask(**tool("Write", file_path="a.py", content="x"))
    test, push = await nodgate.ask(**bash("pytest")), await nodgate.ask(**bash("git push"))
    await chat.card(chat.users[0], "git push")
    card = await chat.card(chat.users[0], "pytest")
    assert "can run any code" in card.text
    await chat.tap(chat.users[0], card, "Work in this project for 24 h")
    await eventually(lambda: "Also allowed for 24 h" in card.text)
    assert [await nodgate.status(it) for it in (edit, test, push)] == ["approved", "approved", "pending"]


async def test_a_stored_grant_on_a_whole_tool_still_covers_any_recipient(nodgate):
    await nodgate.start()
    stored = Override(
        1,
        "deployer",
        "grant",
        "ana",
        0,
        None,
        tool="send_email",
        project="/srv/app",
        scope_kind="tool",
        scope_name="send_email",
    )
    await nodgate.app.db.write(lambda tx: overrides.add(tx, stored))
    assert (await nodgate.ask(**tool("send_email", to="b@example.com"))).cause == "grant"
