"""Runs the statements that every request needs, without SQLAlchemy's bookkeeping where that is the cost.

SQLite takes a few microseconds for one, and SQLAlchemy several times as long around it. So on SQLite,
SQLAlchemy compiles a statement once and says how to convert its values, and the driver runs it.
"""

import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Executable
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError
from sqlalchemy.types import TypeEngine

Row = Mapping[str, Any]
Converters = list[tuple[int, Callable[[Any], Any]]]  # each with the position of its value

_SQLITE = sqlite.dialect()


def rows(connection: Connection, query: Executable, values: Row) -> Sequence[Sequence[Any]]:
    if connection.dialect.name != "sqlite":
        return connection.execute(query, values).all()
    return _compiled(query, tuple(values)).run(connection, [values])[0]


def write(connection: Connection, statement: Executable, each: Sequence[Row]) -> int:
    """Runs it for each set of values, which all have the same keys. Says how many rows it changed."""
    if connection.dialect.name != "sqlite":
        return connection.execute(statement, each).rowcount
    return _compiled(statement, tuple(each[0])).run(connection, each)[1]


class _Compiled:
    def __init__(self, statement: Any, keys: Sequence[str]) -> None:
        compiled = statement.compile(dialect=_SQLITE, column_keys=list(keys))
        if compiled.post_compile_params or compiled.prefetch:
            raise TypeError("A statement with an IN list or a computed default needs `Transaction.execute`.")
        binds = [compiled.binds[name] for name in compiled.positiontup]
        self._sql: str = compiled.string
        self._names: list[str] = compiled.positiontup
        self._constants = {
            name: bind.effective_value
            for name, bind in zip(self._names, binds, strict=True)
            if not bind.required
        }
        self._inward = _converters(binds, lambda kind: kind.bind_processor(_SQLITE))
        self._outward = _converters(
            statement.exported_columns, lambda kind: kind.result_processor(_SQLITE, None)
        )

    def run(self, connection: Connection, each: Sequence[Row]) -> tuple[list[list[Any]], int]:
        driver: Any = connection.connection.dbapi_connection
        given = [self._parameters(values) for values in each]
        try:
            if len(given) > 1:
                return [], driver.executemany(self._sql, given).rowcount
            cursor = driver.execute(self._sql, given[0])
            found = cursor.fetchall()
        except sqlite3.Error as error:
            raise DBAPIError.instance(self._sql, None, error, sqlite3.Error, hide_parameters=True) from None
        return [_converted(row, self._outward) for row in found], cursor.rowcount

    def _parameters(self, values: Row) -> list[Any]:
        if self._constants:
            values = {**self._constants, **values}
        return _converted(map(values.__getitem__, self._names), self._inward)


_compiled = lru_cache(maxsize=256)(_Compiled)


def _converters(typed: Iterable[Any], converter_of: Callable[[TypeEngine[Any]], Any]) -> Converters:
    found = (converter_of(it.type.dialect_impl(_SQLITE)) for it in typed)
    return [(position, convert) for position, convert in enumerate(found) if convert]


def _converted(values: Iterable[Any], converters: Converters) -> list[Any]:
    converted = list(values)
    for position, convert in converters:
        converted[position] = convert(converted[position])
    return converted
