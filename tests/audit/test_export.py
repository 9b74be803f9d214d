import asyncio
import csv
import io
import json
import re
import subprocess
import sys
import tracemalloc
import unicodedata
from pathlib import Path

import pytest

from bot.audit import export
from storage import audit

PASSWORD = "tr0ub4dor-and-3"
DOCS = Path(__file__).parents[2] / "docs" / "operations.md"


def entries(ran):
    assert ran.code == 0
    return [json.loads(line) for line in ran.out.splitlines()]


def verify_as_the_docs_say(text):
    script = re.search(r"```python\n(.*?)```", DOCS.read_text(), re.DOTALL)[1]
    return subprocess.run([sys.executable, "-c", script], input=text.encode(), capture_output=True)


@pytest.mark.on_both_databases
async def test_a_third_party_can_verify_an_export_from_the_docs_alone(nodgate, run, monkeypatch):
    await nodgate.start()
    await nodgate.decide(await nodgate.ask("make"), "deny", note='不 "no"\\ \n\t\x1b\x7f\x85\u2028\u202e😀')
    await nodgate.decide(await nodgate.ask("make all"))
    nodgate.write(lambda tx, _: audit.record(tx, "grant.given", "ana", until=1800000000.0))
    monkeypatch.setattr(export, "PAGE", 3)
    ran = run("audit", "export")
    seq, hash_ = nodgate.read(lambda tx, _: audit.head(tx))
    assert [entry["seq"] for entry in entries(ran)] == list(range(1, seq + 1))
    assert verify_as_the_docs_say(ran.out).stdout.decode().strip() == f"{seq}:{hash_}"
    assert verify_as_the_docs_say(ran.out.replace('"ana"', '"ben"')).returncode == 1
    lines = ran.out.splitlines(keepends=True)
    assert verify_as_the_docs_say("".join(lines[:2] + lines[3:])).returncode == 1


@pytest.mark.on_both_databases
async def test_the_event_that_opens_a_request_has_its_whole_call(nodgate, run):
    await nodgate.start()
    body = '{\n "tool": "pay",\n "arguments": {"sum": 1.10, "memo": "' + "é" * 20_000 + '"}\n}'
    await nodgate.decide(await nodgate.call("POST", "/v1/requests", body.encode()))
    ran = run("audit", "export")
    assert [(it["kind"], it["call"]) for it in entries(ran) if "call" in it] == [
        ("request.asked", json.loads(body))
    ]
    assert '"sum":1.10' in ran.out


@pytest.mark.parametrize("form", ["jsonl", "csv"])
async def test_no_secret_is_exported_even_one_that_entered_the_vault_later(nodgate, run, form):
    await nodgate.start()
    await nodgate.ask(f"mysql --password={PASSWORD}")
    await nodgate.decide(await nodgate.ask("deploy plainlookingword"), "deny", note="not plainlookingword")
    nodgate.store({"DEPLOY_KEY": "plainlookingword"})
    out = run("audit", "export", "--format", form).out
    assert "mysql --password=••••" in out
    assert "not ••••" in out
    assert PASSWORD not in out
    assert "plainlookingword" not in out


async def test_no_cell_becomes_a_formula_whichever_separator_is_assumed(nodgate, run):
    await nodgate.start()
    leads = [
        *"=+-@＝＋－＠",
        " =",
        "\t=",
        "\r\n=",
        "\u3000＝",
        "\u200b=",
        " " * 50 + "=",
        "x;=",
        'x;"=',
        "x\n@",
    ]
    texts = [f"{lead}1" for lead in leads]
    nodgate.write(lambda tx, _: [audit.record(tx, "request.comment", it, tool=it, note=it) for it in texts])
    await nodgate.ask(tool="=SUM(1)", arguments={"a": "x;=1", "long": "😀=" * 40_000})
    out = run("audit", "export", "--format", "csv").out
    for separator in ",;\t":
        for row in csv.reader(io.StringIO(out, newline=""), delimiter=separator):
            for cell in row:
                start = unicodedata.normalize("NFKC", cell).replace("\u200b", "").lstrip()
                assert not start.startswith(tuple("=+-@")), (separator, cell)
    rows = list(csv.DictReader(io.StringIO(out, newline="")))
    assert [json.loads(row["data"])["note"] for row in rows if row["note"]] == texts
    assert rows[-1]["tool"] == "'=SUM(1)"
    assert rows[-1]["call"].endswith(export.CUT)
    assert len(rows[-1]["call"].encode("utf-16-le")) < 2 * 32_767


async def test_since_takes_a_time_in_the_configs_zone_or_an_age(nodgate, run):
    nodgate.configure(timezone="Asia/Shanghai")
    for at in (1699999999.0, 1700000000.0):  # the second is 2023-11-14T22:13:20Z
        nodgate.clock.now = lambda at=at: at
        nodgate.write(lambda tx, _: audit.record(tx, "vault.locked", "operator"))
    found = {
        since: [entry["seq"] for entry in entries(run("audit", "export", "--since", since))]
        for since in (
            "2023-11-15",
            "2023-11-15 06:13:20",
            "2023-11-14T22:13:20Z",
            "2023-11-16",
            "1h",
            "9999d",
        )
    }
    assert list(found.values()) == [[1, 2], [2], [2], [], [], [1, 2]]
    assert (
        verify_as_the_docs_say(run("audit", "export", "--since", "2023-11-15T06:13:20").out).returncode == 0
    )
    assert "2027-01-31" in run("audit", "export", "--since", "03/04/2027").err


async def test_a_file_is_owner_only_and_never_replaced(nodgate, run, tmp_path):
    await nodgate.start()
    path = tmp_path / "log.csv"
    assert run("audit", "export", "--output", path).code == 0
    saved = path.read_bytes()
    assert saved.startswith(b"\xef\xbb\xbfseq,time,")
    assert path.stat().st_mode & 0o777 == 0o600
    for bad in (path, tmp_path / "no" / "folder"):
        assert "Cannot write" in run("audit", "export", "--output", bad).err
    assert path.read_bytes() == saved


async def test_a_closed_pipe_is_quiet(nodgate):
    nodgate.configure()
    nodgate.write(lambda tx, _: [audit.record(tx, "vault.locked", "operator") for _ in range(3000)])
    pipeline = ["bash", "-o", "pipefail", "-c", '"$0" audit export | head -1', nodgate.program]
    ran = await asyncio.to_thread(subprocess.run, pipeline, env=nodgate.env, capture_output=True)
    assert (ran.returncode, ran.stderr, json.loads(ran.stdout)["seq"]) == (0, b"", 1)


async def test_memory_does_not_grow_with_the_log(nodgate):
    nodgate.configure()
    peaks = []
    for more in (1500, 6000):
        nodgate.write(lambda tx, _: [audit.record(tx, "x", "y", note="z" * 500) for _ in range(more)])  # noqa: B023
        with nodgate.open() as gate:
            tracemalloc.start()
            assert sum(1 for _ in export.lines(gate, "jsonl")) >= more
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
