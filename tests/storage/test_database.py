import asyncio
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import insert, text

from storage import kv, revisions
from storage.engine.database import Database
from storage.errors import Unavailable
from storage.maintenance.snapshots import snapshot
from storage.tables import metadata

pytestmark = pytest.mark.on_both_databases


def count(tx):
    return kv.add(tx, "count")


async def test_the_migrations_build_exactly_the_tables(db):
    differences = db.read_now(
        lambda tx: compare_metadata(MigrationContext.configure(tx.connection), metadata)
    )
    assert differences == []


async def test_a_database_from_a_newer_release_is_refused(db, url):
    db.write_now(lambda tx: tx.execute(text("UPDATE alembic_version SET version_num = '9999'")))
    with pytest.raises(Unavailable, match="newer nodgate"):
        Database(url)


async def test_a_unit_that_fails_halfway_is_undone_and_its_neighbours_are_not(db):
    def failing(tx):
        count(tx)
        raise LookupError

    results = await asyncio.gather(
        db.write(count), db.write(failing), db.write(count), return_exceptions=True
    )

    assert [results[0], type(results[1]), results[2]] == [1, LookupError, 2]


async def test_an_error_that_is_returned_keeps_what_the_unit_wrote(db):
    with pytest.raises(LookupError):
        await db.write(lambda tx: count(tx) and LookupError())
    assert await db.write(count) == 2


async def test_two_processes_never_take_the_same_number(db, url):
    other = Database(url)

    async def take(db):
        return [await db.write(count) for _ in range(50)]

    ours, theirs = await asyncio.gather(take(db), take(other))
    other.close()

    assert sorted(ours + theirs) == list(range(1, 101))


async def test_a_signal_comes_only_once_its_write_can_be_read(db):
    seen = []
    with db.signals.watch("counted", lambda _: seen.append(db.read_now(lambda tx: kv.number(tx, "count")))):
        await db.write(lambda tx: (count(tx), tx.signal("counted")))
    assert seen == [1]


async def test_a_refusal_that_wrote_nothing_makes_no_neighbour_run_twice(db):
    runs = []

    def refusing(tx):
        raise LookupError

    await asyncio.gather(db.write(runs.append), db.write(refusing), return_exceptions=True)
    assert len(runs) == 1


async def test_what_a_person_does_goes_ahead_of_bulk_work(db):
    *bulk, tap = await asyncio.gather(*(db.write(count, bulk=True) for _ in range(300)), db.write(count))
    assert (tap, bulk) == (1, list(range(2, 302)))


async def test_a_caller_that_gives_up_neither_undoes_its_write_nor_harms_the_next(db):
    gone = asyncio.create_task(db.write(count))
    await asyncio.sleep(0)
    gone.cancel()
    assert await db.write(count) == 2


async def test_no_signal_comes_of_work_that_was_undone(db):
    def failing(tx):
        count(tx), tx.signal("counted")
        raise LookupError

    seen = []
    with db.signals.watch("counted", seen.append):
        await asyncio.gather(db.write(failing), db.write(count), return_exceptions=True)
    assert seen == []


async def test_a_unit_reads_the_rows_that_an_earlier_one_of_its_commit_deferred(db):
    row = {"number": 1, "revision": "abc", "at": 0, "actor": "ana", "text": ""}
    _, (found,) = await asyncio.gather(
        db.write(lambda tx: tx.defer(insert(metadata.tables["revisions"]), row)), db.write(revisions.latest)
    )
    assert found.revision == "abc"


async def test_a_snapshot_does_not_see_what_is_committed_meanwhile(db):
    with snapshot(db) as tx:
        assert revisions.latest(tx) == []
        await db.write(lambda tx: revisions.add(tx, "abc", "ana", ""))
        assert revisions.latest(tx) == []


def test_sqlite_syncs_every_commit_all_the_way_to_the_disk(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/nodgate.db")) as db, db.engine.connect() as connection:
        settings = [
            connection.exec_driver_sql(f"PRAGMA {it}").scalar() for it in ("synchronous", "fullfsync")
        ]
    assert settings == [2, 1]
