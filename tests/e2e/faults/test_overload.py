import asyncio
import resource
import sqlite3
from collections import Counter
from contextlib import closing

from bot.requests.intake import MAX_WAITING
from tests.fakes.chat import eventually

TOO_MANY = 300


async def test_more_than_can_be_stored_is_refused_at_once_and_the_rest_is_kept(nodgate):
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65536), most_files))
    await nodgate.spawn(agents={"other": {"approvers": ["ana"]}})
    nodgate.token("other")
    waiting, _ = await nodgate.ask(), nodgate.token("ana")

    with closing(sqlite3.connect(nodgate.home / "nodgate.db", isolation_level=None)) as stalled_disk:
        stalled_disk.execute("BEGIN IMMEDIATE")
        flood = [
            asyncio.create_task(nodgate.ask(tool="Read", arguments={"file_path": "notes.txt"}))
            for _ in range(MAX_WAITING + TOO_MANY)
        ]
        await eventually(lambda: sum(task.done() for task in flood) >= TOO_MANY)
        early = {
            (task.result().status, task.result().headers["Retry-After"]) for task in flood if task.done()
        }
        neighbour = asyncio.create_task(nodgate.ask(who="other"))
        deciding = asyncio.create_task(nodgate.decide(waiting))
        assert (await nodgate.get(waiting))["status"] == "pending"  # reading goes on

    assert early == {(503, "1")}
    assert (await deciding)["status"] == "approved"
    assert (await neighbour).status == 201
    answers = Counter(reply.status for reply in await asyncio.gather(*flood))
    assert answers.keys() == {201, 503} and answers[201] == MAX_WAITING
    assert (await nodgate.ask()).number == answers[201] + 3
