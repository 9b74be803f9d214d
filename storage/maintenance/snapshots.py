"""Reading a whole database as of one moment, while others go on writing."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import CursorResult, Executable
from sqlalchemy.exc import DBAPIError

from storage.engine.database import Database
from storage.engine.transaction import Transaction
from storage.errors import Unavailable

_BEGIN = {"sqlite": "BEGIN", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}


@contextmanager
def snapshot(db: Database) -> Iterator[Transaction]:
    with db.engine.connect() as connection:
        connection.exec_driver_sql(_BEGIN[connection.dialect.name])
        yield Transaction(connection, db.now())


def stream(tx: Transaction, query: Executable, at_once: int = 1000) -> CursorResult[*tuple[Any, ...]]:
    """Rows that are fetched as they are needed. Use it with `with`."""
    return tx.execute(query.execution_options(yield_per=at_once))


@contextmanager
def plain_failures() -> Iterator[None]:
    """A damaged file or a full disk, as one line."""
    try:
        yield
    except DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise Unavailable(f"The database failed: {cause}") from None
