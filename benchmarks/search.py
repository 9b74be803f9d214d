"""Searching a million varied calls, on SQLite and on PostgreSQL."""

import json
import random
import sysconfig
import time
import uuid
from functools import partial
from pathlib import Path
from urllib.parse import quote

from msgspec.structs import replace
from sqlalchemy import func, select

from benchmarks.measure import ms, report, time_of
from benchmarks.subjects import Ours, nodgate_home
from storage import call_text, kv, requests
from storage import search as index
from storage.tables import search_index
from tests.postgres import Postgres

STORED = 1_000_000
NEEDLE = "config/billing.yaml"  # deep in one large call of every 100,000
QUERIES = (
    *(
        f"q={quote(it)}"
        for it in (NEEDLE, "git", "argparse.py", "kubectl delete namespace", "refund", "退款")
    ),
    *(f"q={quote(NEEDLE)}&approver=ana", "q=git&approver=ana", "q=git&status=denied", "approver=ben", "q=qz"),
)


def calls(count):
    """Half are commands, a third reads, and the rest edits and writes of Python's own library."""
    chance, library = random.Random(1), Path(sysconfig.get_path("stdlib"))
    files = [(it.name, it.read_text().splitlines()) for it in sorted(library.glob("*.py"))]
    for n in range(2, count + 1):
        name, lines = chance.choice(files)
        start, path, kind = (
            chance.randrange(len(lines)),
            f"/home/ana/project{n // 20_000}/src/{name}",
            n % 100,
        )
        if kind < 2:
            content = "\n".join([*lines[start : start + 150], NEEDLE if n % 100_000 == 0 else ""])
            tool, arguments = "Write", {"file_path": path, "content": content}
        elif kind < 17:
            old, new = ("\n".join(lines[start : start + it]) for it in (8, 10))
            tool, arguments = "Edit", {"file_path": path, "old_string": old, "new_string": new}
        elif kind < 50:
            tool, arguments = "Read", {"file_path": path, "offset": start}
        else:
            program = chance.choice(["git diff", "pytest -q", "ls -la", f"grep -n {lines[start].strip()!r}"])
            tool, arguments = "Bash", {"command": f"{program} {path}"}
        context = {
            "session_id": str(uuid.UUID(int=hash((n // 200, 1)) ** 2)),
            "call_id": chance.randbytes(12).hex(),
        }
        yield n, tool, json.dumps({"tool": tool, "arguments": arguments, "context": context})


async def search():
    await _measure("SQLite", None)
    with Postgres() as postgres:
        await _measure("PostgreSQL", postgres.new_database())


async def _measure(database, url):
    async with nodgate_home() as nodgate:
        nodgate.database_url = url
        await nodgate.spawn()
        first = Ours(nodgate)
        await first.decide(await first.create(0))
        await nodgate.stop()
        with nodgate.open() as app:
            size = store_calls(app.db, STORED)
            started = time.process_time()
            index_all(app.db)
            spent = time.process_time() - started
            total = select(func.sum(func.length(search_index.c.bitmaps)))
            stored = app.db.read_now(lambda tx: tx.execute(total).scalar())
        report(f"{database}: processor time to index a call", f"{spent / STORED * 1e6:.0f} µs")
        report(f"{database}: bytes of index a call, and of its text", f"{stored / STORED:.0f}", f"{size:.0f}")
        await nodgate.spawn()
        for query in QUERIES:
            ask = partial(nodgate.call, "GET", f"/v1/requests?{query}", who="ana")
            page = await ask()
            found = f"{len(page['items'])} found{', and a cursor' if page['next_cursor'] else ''}"
            report(f"{database}: {query}", ms(await time_of(ask, 7)), found)


def index_all(db):
    for number in db.read_now(index.outdated):
        db.write_now(partial(index.save, segment=db.read_now(partial(index.build, segment=number))))


def store_calls(db, count):
    """Copies of request 1, which Ana approved. One in 50 asked her. Gives the calls' mean length."""
    asked = db.read_now(lambda tx: requests.get(tx, 1))
    allowed = replace(asked, asked=False, cause="routine", votes=(), decided_by=None)
    batch, size = [], 0

    def store(tx):
        for n, tool, text in batch:
            copy = replace(allowed if n % 50 else asked, number=n, id=str(uuid.UUID(int=n)), tool=tool)
            requests.add(tx, copy, call_text.pack(text), None)
        kv.put(tx, requests.NUMBER, batch[-1][0])

    for call in calls(count):
        batch.append(call)
        size += len(call[2])
        if call[0] % 10_000 == 0 or call[0] == count:
            db.write_now(store)
            batch.clear()
    return size / count
