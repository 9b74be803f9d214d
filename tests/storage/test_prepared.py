import pytest
from sqlalchemy import bindparam, insert, select, update
from sqlalchemy.exc import IntegrityError

from storage.models import Terms, Vote
from storage.tables import marks, requests, submissions

pytestmark = pytest.mark.on_both_databases

TERMS = Terms("digest", "退款 'x'", "why", "1", ("shell",), (("reads", "a"),))
REQUEST = {
    **dict.fromkeys(("id", "agent", "token", "tool", "risk", "status", "cause"), "x"),
    "number": 1,
    "asked": True,
    "unattended": False,
    "delegated": False,
    "posted": False,
    "terms": TERMS,
    "votes": (Vote("ana", "approve", 1.5),),
    "created_at": 1798761600.123,
    "deadline_at": 2,
}


def mark(key, number=0):
    return {"key": key, "number": number, "text": "a secret"}


async def test_every_type_comes_back_as_sqlalchemy_gives_it(db):
    def unit(tx):
        tx.write(insert(requests), REQUEST)
        tx.write(insert(submissions), {"request": 1, "masked": "", "sealed": b"\0\xff"})
        query = select(requests, submissions).where(submissions.c.request == requests.c.number).limit(1)
        return tx.rows(query)[0], tx.execute(query).one()

    quick, usual = await db.write(unit)
    assert [(type(it), it) for it in quick] == [(type(it), it) for it in usual]
    assert {name: getattr(usual, name) for name in REQUEST} == REQUEST
    assert usual.sealed == b"\0\xff"


async def test_one_statement_changes_whichever_columns_it_is_given(db):
    change = update(marks).where(marks.c.key == bindparam("this"))

    def unit(tx):
        tx.write(insert(marks), mark("a"), mark("b"))
        values = {"this": "a", "number": 1}, {"text": "new", "this": "b"}, {"this": "c", "number": 3}
        return [tx.write(change, it) for it in values]

    assert await db.write(unit) == [1, 1, 0]
    query = select(marks.c.number, marks.c.text).where(marks.c.key.in_(["a", "b"])).order_by(marks.c.key)
    assert db.read_now(lambda tx: tx.execute(query).all()) == [(1, "a secret"), (0, "new")]


async def test_a_write_that_fails_is_undone_and_does_not_show_its_values(db):
    with pytest.raises(IntegrityError) as failure:
        await db.write(lambda tx: tx.write(insert(marks), mark("a"), mark("a")))
    assert "a secret" not in str(failure.value)
    assert not db.read_now(lambda tx: tx.rows(select(marks).where(marks.c.key == bindparam("k")), k="a"))
