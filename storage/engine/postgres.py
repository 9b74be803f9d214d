"""Every connection to PostgreSQL is made here."""

import asyncio
from collections.abc import Callable
from typing import Any

import psycopg
from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError

from storage.engine.connect import answer_timeout
from storage.errors import NoAnswer, Unavailable

_SETTINGS: dict[str, Any] = {
    "autocommit": True,
    "client_encoding": "UTF8",
    "connect_timeout": 4,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
}


class _Silence(psycopg.OperationalError, NoAnswer):
    pass


class _Connection(psycopg.Connection[Any]):
    """Gives up on a silent server. TCP's own timeouts cannot, when a live proxy stands in between."""

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, answer_timeout.get() if timeout is None else timeout)
        except psycopg.errors._WaitTimeout:
            if timeout is not None:
                raise
            self.pgconn.finish()
            raise _Silence(f"no answer in {answer_timeout.get()} s") from None


class _Session(psycopg.AsyncConnection[Any]):
    """The same for the event loop. It also stops at once when cancelled, without asking the server to."""

    async def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        limit = answer_timeout.get() if timeout is None else timeout
        try:
            return await psycopg.waiting.wait_async(gen, self.pgconn.socket, interval, limit)
        except asyncio.CancelledError:
            self.pgconn.finish()
            raise
        except psycopg.errors._WaitTimeout:
            if timeout is not None:
                raise
            self.pgconn.finish()
            raise _Silence(f"no answer in {limit} s") from None


def open_engine(url: URL) -> Engine:
    engine = create_engine(url.set(drivername="postgresql+psycopg"), hide_parameters=True)
    checked = False

    @event.listens_for(engine, "do_connect")
    def connect(dialect: Any, record: Any, arguments: Any, parameters: dict[str, Any]) -> _Connection:
        nonlocal checked
        connection = _Connection.connect(**parameters | _SETTINGS)
        if not checked and (problem := _unfit(connection, parameters)):
            connection.close()
            raise Unavailable(problem)
        checked = True
        return connection

    return engine


async def open_session(engine: Engine, name: str) -> psycopg.AsyncConnection[Any]:
    """A connection for the event loop, to the same server and with the same settings as the engine's."""
    _, parameters = engine.dialect.create_connect_args(engine.url)
    return await _Session.connect(**{**parameters, **_SETTINGS, "application_name": name})


def commit_after(connection: Connection, last_writes: Callable[[], None]) -> None:
    """If one of the writes fails, PostgreSQL skips the rest of the pipeline, and so the commit."""
    driver: Any = connection.connection.driver_connection
    try:
        with driver.pipeline():
            last_writes()
            driver.execute("COMMIT")
    except psycopg.Error as error:  # SQLAlchemy has not seen it
        if driver.closed:
            connection.invalidate()
        raise DBAPIError.instance(None, None, error, psycopg.Error) from None


def _unfit(connection: _Connection, parameters: dict[str, Any]) -> str | None:
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        return (
            f"The database's encoding is {encoding}, which cannot hold every text. "
            "Create one with `createdb --encoding=UTF8 --template=template0`."
        )
    own = _process_of(connection)
    if own != connection.info.backend_pid:  # a pooler, which is fine if it gives each client one session
        with _Connection.connect(**parameters | _SETTINGS) as other:
            if _process_of(connection) != own or _process_of(other) == own:
                return (
                    "The database is behind a pooler in transaction mode, which breaks LISTEN and locks. "
                    "Connect to PostgreSQL directly, or put the pooler in session mode."
                )
    return None


def _process_of(connection: _Connection) -> Any:
    return connection.execute("SELECT pg_backend_pid()").fetchall()[0][0]
