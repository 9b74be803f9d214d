import psycopg
import pytest

from storage.tables import metadata

PASSWORD = "tr0ub4dor-and-3"


@pytest.fixture
def target(postgres):
    return postgres.new_database()


def query(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


async def test_a_moved_home_goes_on_where_it_stopped(nodgate, telegram, target, run, sql):
    await nodgate.start()
    await nodgate.decide(await nodgate.ask("make 发布"), "deny", note="不行")
    waiting = await nodgate.ask(f"mysql --password={PASSWORD}", key="once")
    card = await telegram.card(telegram.users[0], "mysql")
    assert "A server is running" in run("move", target).err
    await nodgate.stop()
    source = nodgate.home / "nodgate.db"
    untouched = source.read_bytes()

    ran = run("move", target.replace("postgresql://nodgate@", f"postgres://nodgate:{PASSWORD}@"))
    assert (ran.code, "Copied 2 requests" in ran.out, "is intact" in ran.out) == (0, True, True)
    assert "NODGATE_DATABASE_URL=postgresql://nodgate:***@" in ran.out
    assert source.read_bytes() == untouched
    for name in metadata.tables:
        assert set(query(target, f"SELECT * FROM {name}")) == set(sql(f"SELECT * FROM {name}")), name
    assert "already holds data" in run("move", target).err

    source.unlink()
    nodgate.database_url = target
    await nodgate.restart()
    await telegram.tap(telegram.users[0], card, "Approve")
    ended = await nodgate.ended(waiting)
    assert (ended["status"], PASSWORD in ended.text) == ("approved", True)
    assert (await nodgate.ask(f"mysql --password={PASSWORD}", key="once"))["id"] == waiting["id"]
    assert (await nodgate.ask("ls")).number == 3
    assert run("audit", "verify").code == 0
    assert "already names PostgreSQL" in run("move", target).err


async def test_another_programs_database_is_left_alone(nodgate, target, run):
    nodgate.configure()
    nodgate.token()
    query(target, "CREATE TABLE invoices (id int)")
    assert "already holds data (table 'invoices')" in run("move", target).err
    assert query(target, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == [("invoices",)]


async def test_a_move_that_fails_late_leaves_no_row_and_can_be_repeated(nodgate, target, run, sql):
    nodgate.configure()
    nodgate.token()
    sql("UPDATE tokens SET created_at = 'no number'")
    ran = run("move", target)
    assert (ran.code, ran.err.count("\n")) == (1, 1)
    assert {query(target, f"SELECT count(*) FROM {name}")[0][0] for name in metadata.tables} == {0}
    sql("UPDATE tokens SET created_at = 1", "UPDATE events SET actor = 'ben'")
    ran = run("move", target)
    assert (ran.code, "Warning: the record is broken" in ran.out) == (0, True)


async def test_a_bad_address_is_one_line_without_its_password(nodgate, target, run):
    nodgate.configure()
    nodgate.token()
    place = target.partition("@")[2]
    for url in (
        f"mysql://me:{PASSWORD}@{place}",
        f"postgresql://me:a@{PASSWORD}@{place}",
        f"postgresql://nodgate:{PASSWORD}@{place}_missing",
        f"postgresql://nodgate@127.0.0.1:{PASSWORD}/db",
        f"sqlite:///{nodgate.folder}/other.db",
    ):
        ran = run("move", url)
        assert (ran.code, ran.err.count("\n"), PASSWORD in ran.err) == (1, 1, False), ran
