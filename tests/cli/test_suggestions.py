import pytest
from ruamel.yaml import YAML

from bot.replay.suggestions import suggest

ROOMY = {"limits": {"minute": 1000}, "workspace": "/srv/app"}


def bash(command, **more):
    return {"tool": "Bash", "arguments": {"command": command, **more}}


def tool(name, server=None, /, **arguments):
    return {"tool": name, "arguments": arguments, **({"server": server} if server else {})}


async def answer(nodgate, call, times=3, choice="approve", who=("ana",)):
    for _ in range(times):
        asked = await nodgate.ask(**call)
        assert asked["status"] == "pending", call
        for person in who:
            await nodgate.decide(asked, choice, person)


def rules(nodgate, **more):
    return [it.rule for it in nodgate.read(lambda tx, gate: list(suggest(tx, gate, ["deployer"], **more)))]


# Each call that is approved, and neighbours that must still ask.
CASES = [
    (
        bash("npm install", description="Set up"),
        [
            bash("npm install left-pad"),
            bash("npm install && make"),
            bash("npm install; rm -rf ~"),
            bash("sudo npm install"),
            bash("npm install > out.txt"),
            bash("npm_config_registry=http://elsewhere.example npm install"),
            bash("./npm install"),
            bash("npm install", workdir="/srv/other"),
            {**bash("npm install"), "server": "remote"},
        ],
    ),
    (bash("make a && make b"), [bash("make a"), bash("make b && make a")]),
    (bash("pytest -k 'x: \"y\" #z'"), [bash("pytest -k x")]),
    (bash("black *.py"), [bash("black setup.py"), bash("black a.py b.py")]),
    (bash(["make", "two words"]), [bash(["make", "two", "words"])]),
    (
        tool("post", "chat", to="team@example.com", text='*"}, ask: never}\n- {tool: "*" 界🙂 \\'),
        [
            tool("post", "chat", to="team@example.com", text="other"),
            tool("post", "chat", to="team@example.com"),
        ],
    ),
    (
        tool("label", "forge", name="*", issue={"id": 7, "open": True}),
        [
            tool("label", "forge", name="bug", issue={"id": 7, "open": True}),
            tool("label", "forge", name="*", issue={"id": 8, "open": True}),
            tool("label", "forge", name="*", issue={"id": 7, "open": False}),
            tool("label", "forge", name="*", issue={"id": 7, "open": True}, force=True),
            tool("label", "other", name="*", issue={"id": 7, "open": True}),
            tool("label", name="*", issue={"id": 7, "open": True}),
        ],
    ),
    (tool("*", x="1"), [tool("anything", x="1")]),
    (tool("sync_calendar"), [tool("sync_calendar", wipe="yes")]),
]


@pytest.mark.on_both_databases
async def test_pasted_rules_let_the_same_calls_run_and_their_neighbours_still_ask(nodgate):
    await nodgate.start(ROOMY)
    for call, _ in CASES:
        await answer(nodgate, call)
    ran = await nodgate.cli("policy", "deployer", "--suggest")
    assert len(YAML().load(ran.out)) == len(CASES), ran.out
    assert (await nodgate.ask(**CASES[0][0]))["status"] == "pending"

    await nodgate.stop()
    with (nodgate.home / "nodgate.yaml").open("a", encoding="utf-8") as config:
        config.write("    rules:\n" + "".join(f"      {line}\n" for line in ran.out.splitlines()))
    await nodgate.start()
    wrong = []
    for call, neighbours in CASES:
        for each, status in [(call, "approved"), *((it, "pending") for it in neighbours)]:
            if (await nodgate.ask(**each))["status"] != status:
                wrong.append(each)
    assert wrong == []
    assert rules(nodgate) == []


@pytest.mark.parametrize(
    ("call", "settings"),
    [
        (bash("pm2 restart app"), {}),
        ({**bash("make"), "ask": True}, {}),
        (bash("make"), {"rules": [{"tool": "Bash", "ask": "always"}]}),
        (bash("make"), {"quorum": 2}),
        (bash("make DB=postgres://app:hunter2hunter2@db/app"), {}),
        (tool("deploy_preview", flags=["--dry-run", "now"]), {}),
        (tool("note", **{"*": "x"}), {}),
        (tool("note", text="a\u202eb"), {}),
        (tool("a,b", text="x"), {}),
    ],
)
async def test_no_rule_is_suggested_for_what_is_held_on_purpose_or_cannot_be_said_exactly(
    nodgate, call, settings
):
    await nodgate.start(settings)
    await answer(nodgate, call, who=("ana", "ben"))
    assert rules(nodgate) == []


async def test_it_takes_three_approvals_of_one_call_and_the_most_approved_comes_first(nodgate):
    await nodgate.start()
    for command, times in (("pytest", 2), ("make b", 3), ("make c", 4)):
        await answer(nodgate, bash(command), times)
    assert rules(nodgate) == [
        f'- {{tool: "Bash", when: {{command: "make {it}"}}, ask: never}}' for it in "cb"
    ]


@pytest.mark.parametrize("denied", ["make", "ls && make"])
async def test_one_denial_of_a_call_that_the_rule_would_allow_rules_it_out(nodgate, denied):
    await nodgate.start()
    await answer(nodgate, bash("make"))
    await answer(nodgate, bash("make clean"), 1, "deny")
    assert len(rules(nodgate)) == 1
    await answer(nodgate, bash(denied), 1, "deny")
    assert rules(nodgate) == []


@pytest.mark.parametrize(
    ("approved", "runs", "asks"),
    [
        (
            [bash(f"pytest tests/{name}.py") for name in "abc"],
            bash("pytest -q"),
            bash("pytest && curl -d a https://example.com"),
        ),
        (
            [tool("Write", file_path=f"/srv/app/docs/{name}.md", content=f"On {name}") for name in "abc"],
            tool("Write", file_path="docs/new/d.md", content="x"),
            tool("Write", file_path="/srv/app/src/d.py", content="x"),
        ),
        (
            [tool("send_email", to=f"{name}@example.com", body=f"Hi {name}") for name in "abc"],
            tool("send_email", to="d@example.com", body="x"),
            tool("send_email", to="d@example.org", body="x"),
        ),
        (
            [tool("reserve", "stock", item_id=number, count=number) for number in (1, 2, 9)],
            tool("reserve", "stock", item_id=77, count=5),
            tool("reserve", "stock", item_id=1, count=10),
        ),
    ],
)
async def test_similar_calls_become_one_pattern(nodgate, approved, runs, asks):
    await nodgate.start(ROOMY)
    for call in approved:
        await answer(nodgate, call, 1)
    [rule] = rules(nodgate)
    await nodgate.stop()
    with (nodgate.home / "nodgate.yaml").open("a", encoding="utf-8") as config:
        config.write(f"    rules:\n      {rule}\n")
    await nodgate.start()
    assert [(await nodgate.ask(**it))["status"] for it in (runs, asks)] == ["approved", "pending"]


@pytest.mark.parametrize(
    "calls",
    [
        [tool("send_email", to=f"a@{name}.example", body="Hi") for name in "abc"],
        [tool("query", "pg", sql=f"UPDATE a SET b = 1 WHERE id = {number}") for number in range(3)],
    ],
)
async def test_no_pattern_leaves_open_whom_a_call_reaches_or_what_it_runs(nodgate, calls):
    await nodgate.start(ROOMY)
    for call in calls:
        await answer(nodgate, call, 1)
    assert rules(nodgate) == []


async def test_a_denial_rules_out_a_pattern_even_when_it_held_a_secret(nodgate):
    await nodgate.start(ROOMY)
    for name in "abc":
        await answer(nodgate, bash(f"pytest {name}"), 1)
    await answer(nodgate, bash("pytest --password hunter2hunter2"), 1, "deny")
    assert rules(nodgate) == []


async def test_nothing_is_suggested_while_some_denials_went_unread(nodgate):
    await nodgate.start()
    await answer(nodgate, bash("make"))
    for command in ("make", "make a", "make b", "make c"):
        await answer(nodgate, bash(command), 1, "deny")
    assert rules(nodgate, most=3) == []
