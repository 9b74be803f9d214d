"""Opening SQLite or PostgreSQL, and the little that differs between them."""

import sqlite3
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, create_engine, event, make_url

WRITE_LOCK = 0x6E6F6467  # "nodg"


def open_engine(address: str) -> Engine:
    url = make_url(address)
    if url.get_backend_name() != "sqlite":
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            hide_parameters=True,
            pool_pre_ping=True,
            isolation_level="READ COMMITTED",  # or a write would see the data as it was before its lock
            connect_args={
                "connect_timeout": 5,
                "tcp_user_timeout": 10_000,
                "keepalives_idle": 5,
                "keepalives_interval": 2,
            },
        )
    # SQLite gives its journal files the mode of the database.
    Path(url.database or "").touch(0o600)
    engine = create_engine(url, hide_parameters=True, connect_args={"timeout": 10, "isolation_level": None})
    event.listen(engine, "connect", _make_durable)
    return engine


def _make_durable(connection: sqlite3.Connection, _: Any) -> None:
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA secure_delete=ON")


def begin_writing(connection: Connection) -> None:
    """Takes the one write lock, across processes. It keeps numbers, limits and the audit chain exact."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        # A replica that freezes while it holds the lock must not stop the others.
        connection.exec_driver_sql(
            "SELECT set_config('idle_in_transaction_session_timeout', '8s', true),"
            " set_config('synchronous_commit',"
            "   replace(current_setting('synchronous_commit'), 'off', 'on'), true),"
            f" pg_advisory_xact_lock({WRITE_LOCK})"
        )
