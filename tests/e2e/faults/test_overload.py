import asyncio
import resource
import threading
from collections import Counter
from contextlib import asynccontextmanager

from bot.requests.intake import MAX_WAITING
from tests.fakes.chat import eventually

TOO_MANY = 300


@asynccontextmanager
async def stalled_disk(db):
    """Holds the writer in a commit. A lock held from outside would time out if the flood were slow."""
    stalled, over = threading.Event(), threading.Event()
    commit = asyncio.create_task(db.write(lambda tx: (stalled.set(), over.wait())))
    try:
        await eventually(stalled.is_set)
        yield
    finally:
        over.set()
        await commit


async def test_more_than_can_be_stored_is_refused_at_once_and_the_rest_is_kept(nodgate):
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 65536), most_files))
    await nodgate.start(agents={"other": {"approvers": ["ana"]}})
    nodgate.token("other")
    waiting, _ = await nodgate.ask(), nodgate.token("ana")

    async with stalled_disk(nodgate.app.db):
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
