import random
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest
from sqlalchemy import event

from bot.access import tokens
from bot.audit import retention
from bot.config.model import DAY, HOUR
from bot.requests import outbox
from storage import messages, requests
from storage.models import Priority
from tests.fakes.chat import eventually

PASSWORD = "tr0ub4dor-and-3"
COMMAND = f"mysql --password={PASSWORD}"


@pytest.fixture
def later(nodgate):
    async def later(seconds):
        nodgate.clock.advance(seconds)
        await retention.sweep(nodgate.app)

    return later


@pytest.mark.on_both_databases
async def test_the_original_is_erased_in_time_and_the_record_stays(nodgate, later, run):
    await nodgate.start(retention="10d")
    asked = await nodgate.ask(COMMAND)
    await nodgate.decide(asked)
    await later(10 * DAY - HOUR)
    assert (await nodgate.get(asked))["arguments"] == {"command": COMMAND}
    await later(2 * HOUR)
    got = await nodgate.get(asked)
    assert (got["status"], got["arguments"]) == ("approved", {"command": "mysql --password=••••"})
    await later(DAY)
    assert (await nodgate.events(asked)).count("request.erased") == 1
    assert run("audit", "verify").code == 0


async def test_an_original_outlasts_its_wait_its_approval_and_its_idempotency_key(nodgate, later):
    await nodgate.start({"max_wait": "40d"}, retention="7d")
    pending = await nodgate.ask(COMMAND, unattended=True)
    approved = await nodgate.ask(COMMAND + " db", unattended=True, key="once")
    await nodgate.decide(approved)
    await later(39 * DAY)
    assert PASSWORD in (await nodgate.get(pending)).text
    assert PASSWORD in (await nodgate.ask(COMMAND + " db", unattended=True, key="once")).text


@pytest.mark.on_both_databases
async def test_an_original_stays_while_its_webhook_is_owed(nodgate, later, receiver, run, sql):
    await nodgate.start({"webhook": receiver.url})
    asked = await nodgate.ask(COMMAND)
    run("vault", "lock")
    await eventually(lambda: nodgate.app.vault.problem)
    await nodgate.decide(asked)
    await later(31 * DAY)
    assert sql("SELECT count(sealed) FROM submissions") == sql("SELECT count(*) FROM webhooks") == [(1,)]
    run("vault", "unlock")
    await eventually(lambda: sql("SELECT count(due_at) FROM webhooks") == [(0,)])
    await later(2 * HOUR)
    assert sql("SELECT count(sealed) FROM submissions") == sql("SELECT count(*) FROM webhooks") == [(0,)]
    assert len(receiver.deliveries) == 1


async def test_erased_bytes_leave_the_files_even_if_a_reader_was_in_the_way(nodgate, later, sql):
    await nodgate.start()
    for number in range(45):
        await nodgate.ask(f"{COMMAND} # {'x' * 20 * number**2}", timeout="1m")
    pieces = [
        it[at : at + 24]
        for (it,) in sql("SELECT sealed FROM submissions")
        for at in (2, len(it) // 2, len(it) - 24)
    ]

    def lingering():
        # By another process, since closing the file here would drop SQLite's locks on it.
        stored = subprocess.run(["cat", *nodgate.home.glob("nodgate.db*")], capture_output=True).stdout
        return sum(piece in stored for piece in pieces)

    assert lingering() > 100
    nodgate.clock.advance(61)
    await eventually(lambda: sql("SELECT count(decided_at) FROM requests") == [(45,)])
    with closing(sqlite3.connect(nodgate.home / "nodgate.db")) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM events;")
        await later(31 * DAY)
        assert lingering()
    await later(61)
    assert lingering() == 0


@pytest.mark.on_both_databases
async def test_finished_cards_and_lapsed_sign_ins_go_but_live_ones_stay(nodgate, telegram, later, sql):
    await nodgate.start({"max_wait": "90d"})
    await nodgate.decide(await nodgate.ask("make done"))
    waiting = await nodgate.ask("make waiting", unattended=True)
    card = await telegram.card(telegram.users[0], "make waiting")
    await eventually(lambda: sql("SELECT count(due_at) FROM messages") == [(0,)])
    for kind, lasts in (
        ("login", 600),
        ("pairing", 600),
        ("session", DAY),
        ("session", 90 * DAY),
        ("agent", 1),
    ):
        nodgate.write(lambda tx, _: tokens.issue(tx, kind, "old", "test", lasts=lasts))  # noqa: B023
    await later(31 * DAY)
    assert sql("SELECT DISTINCT request FROM messages") == [(2,)]
    assert sql("SELECT kind FROM tokens WHERE subject = 'old' ORDER BY kind") == [("agent",), ("session",)]
    await telegram.tap(telegram.users[0], card, "Approve")
    assert (await nodgate.ended(waiting))["status"] == "approved"


@pytest.mark.on_both_databases
async def test_messages_owed_to_an_agent_that_left_are_dropped(nodgate, later):
    await nodgate.start()
    await nodgate.ask(unattended=True)

    def owe(tx, _):
        for scope, request in (("", None), ("deployer", None), ("gone", None), ("away", requests.get(tx, 1))):
            outbox.post(
                tx, outbox.Address("telegram", scope, "1"), "text", Priority.REPLY, request, text="hi"
            )

    nodgate.write(owe)
    await later(2 * HOUR)
    assert {scope for _, scope, _ in nodgate.read(lambda tx, _: messages.queued_chats(tx))} == {
        "",
        "deployer",
        "away",
    }


async def test_an_idle_sweep_does_not_search_the_history(nodgate):
    nodgate.configure()
    with nodgate.open() as gate:
        await retention.sweep(gate)
        statements = []
        event.listen(gate.db.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
        await retention.sweep(gate)
    assert statements
    assert not [
        it for it in statements if any(name in it for name in ("submissions", "messages", "webhooks"))
    ]


@pytest.mark.on_both_databases
async def test_with_history_set_old_calls_are_erased_and_the_log_says_so(nodgate, later, run, sql):
    await nodgate.start({"max_wait": "60d"}, history="20d")
    old, waiting = (
        await nodgate.ask(COMMAND + " customers", timeout="5m"),
        await nodgate.ask("make slow", unattended=True),
    )
    await nodgate.decide(old, note="Go ahead")
    await later(19 * DAY)
    recent = await nodgate.ask("ls recent")
    assert "customers" in (await nodgate.get(old)).text

    await later(2 * DAY)

    got, details = await nodgate.get(old), await nodgate.details(old)
    assert (got["status"], got["tool"], got["arguments"]) == ("approved", "Bash", {})
    assert got["timeout"] == "5m"
    assert (details["summary"], details["decided_by"], details["note"]) == ("", "ana", "Go ahead")
    assert (await nodgate.events(old))[-1] == "request.text_erased"
    assert (await nodgate.call("GET", "/v1/requests?q=customers"))["items"] == []
    assert "customers" not in run("audit", "export").out
    assert "slow" in (await nodgate.get(waiting)).text and "recent" in (await nodgate.get(recent)).text
    verified = run("audit", "verify")
    assert (verified.code, "1 erased" in verified.out) == (0, True)
    sql(f"DELETE FROM submissions WHERE request = {recent.number}")
    assert "its text is 'erased' in its row" in run("audit", "verify").out


async def test_without_history_nothing_is_erased(nodgate, later):
    await nodgate.start()
    asked = await nodgate.ask("ls customers")
    await later(4000 * DAY)
    assert "customers" in (await nodgate.get(asked)).text


@pytest.mark.parametrize("made_by_an_older_release", [False, True])
async def test_erasing_gives_the_space_back(nodgate, later, sql, made_by_an_older_release):
    await nodgate.start()
    for _ in range(10):
        words = " ".join(random.Random(0).choices([f"w{n}" for n in range(5000)], k=100_000))
        await nodgate.ask(tool="Read", arguments={"file_path": "notes.md", "about": words})
    await nodgate.stop()
    if made_by_an_older_release:
        sql("PRAGMA auto_vacuum=NONE", "VACUUM")
    file = nodgate.home / "nodgate.db"
    assert 2_000_000 < file.stat().st_size < 10 * len(words) / 2  # compressed

    await nodgate.start(history="7d")
    await later(8 * DAY)
    await nodgate.stop()

    assert file.stat().st_size < 500_000


async def test_stopping_waits_for_the_journal_to_be_emptied(nodgate, monkeypatch):
    steps, empty_journal = [], retention.retention.empty_journal

    def slowly(engine):
        steps.append("began")
        time.sleep(0.5)
        steps.append(empty_journal(engine))

    monkeypatch.setattr(retention.retention, "empty_journal", slowly)
    await nodgate.start()
    await eventually(lambda: steps)
    await nodgate.stop()
    assert (len(steps), list(nodgate.home.glob("*-wal"))) == (2, [])


async def test_an_erased_request_of_any_kind_can_still_be_read(nodgate, later, run, telegram):
    await nodgate.start(history="7d")
    call = await nodgate.ask("make customers", task="Find the customers", timeout="1m")
    question = await nodgate.call(
        "POST", "/v1/questions", {"question": "Which customers?", "choices": ["New customers", "Old"]}
    )
    await telegram.tap(telegram.users[0], await telegram.card(telegram.users[0], "Which"), "Old")
    await later(8 * DAY)
    await eventually(lambda: not any(post.buttons for post in telegram.posts))
    await later(8 * DAY)

    answers = [await nodgate.get(call), await nodgate.call("GET", f"/v1/questions/{question['id']}")]
    session = nodgate.write(lambda tx, _: tokens.issue(tx, "session", "ana", "test"))
    for page in ("/history", "/requests/1", "/requests/2"):
        cookie = {"Cookie": f"nodgate-{nodgate.port}={session}"}
        answers.append(await nodgate.call("GET", page, who=None, headers=cookie))

    assert [(it.status, "customers" in it.text) for it in answers] == [(200, False)] * 5
    assert answers[1]["answer"] == "Old"
    assert [it.label for it in nodgate.read(lambda tx, _: requests.get(tx, 2)).terms.choices] == ["", "Old"]
    assert run("audit", "verify").code == 0
