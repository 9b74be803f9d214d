import asyncio

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from storage import kv, rate_limits
from storage.engine.database import Database
from storage.errors import Unavailable
from storage.tables import metadata

pytestmark = pytest.mark.on_both_databases


@pytest.fixture
def url(database_url, tmp_path):
    return database_url or f"sqlite:///{tmp_path}/nodgate.db"


@pytest.fixture
def db(url, clock):
    db = Database(url, clock.now)
    yield db
    db.close()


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


async def test_a_window_counts_what_is_in_it_and_its_old_marks_are_swept(db, clock):
    limit = [(3, 60)]
    for _ in range(3):
        db.write_now(lambda tx: rate_limits.record(tx, "acts", limit))
        clock.advance(25)

    assert db.read_now(
        lambda tx: (rate_limits.used(tx, "acts", 60), rate_limits.wait(tx, "acts", limit))
    ) == (2, 0)
    assert db.write_now(lambda tx: kv.sweep(tx, 100)) == 1
