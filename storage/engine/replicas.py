"""How servers that share PostgreSQL hear of each other's commits and divide up the bots."""

import asyncio
import hashlib
import json
import logging
import time
from typing import Any, NoReturn

from sqlalchemy import Engine, text

from storage.engine.connect import WRITE_LOCK, answer_timeout
from storage.engine.signals import Signals
from storage.engine.transaction import Signal, Transaction

log = logging.getLogger(__name__)

CHANNEL = "nodgate"
SIGNALS_PER_NOTICE = 20  # a notice holds 8,000 bytes
SESSION_NAME = "nodgate replica"
HEARTBEAT = 0.5
TIMEOUT = 6  # a session that is silent for this long loses its locks
TRUST = TIMEOUT - 1  # so its server stops relying on them sooner

# PostgreSQL's own idle timeouts miss a client that froze between the statements of a batch, or that has
# stopped reading its notices. The first would keep the write lock, and so stop every replica, for good.
_EVICT_THE_FROZEN = f"""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = session_user AND wait_event_type = 'Client'
        AND state_change < now() - interval '{TIMEOUT} s'
        AND (application_name = '{SESSION_NAME}' OR state <> 'idle' AND pid IN (
            SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND classid = 0 AND objid = {WRITE_LOCK}))
"""
_NOTIFY = text(f"SELECT pg_notify('{CHANNEL}', :notice)")


def notify(tx: Transaction, sender: str) -> None:
    signals = list(tx.signals)
    for start in range(0, len(signals), SIGNALS_PER_NOTICE):
        notice = json.dumps([sender, signals[start : start + SIGNALS_PER_NOTICE]])
        tx.execute(_NOTIFY, {"notice": notice})


class Replica:
    """One session that listens and holds advisory locks. When it ends, its locks pass to another server."""

    def __init__(self, engine: Engine, own_id: str, signals: Signals) -> None:
        self._engine = engine
        self._id = own_id
        self._signals = signals
        self.wanted: set[str] = set()
        self._held: set[str] = set()
        self._trusted_until = 0.0
        self._lapse: asyncio.TimerHandle | None = None

    def holds(self, name: str) -> bool:
        """By the clock too, since a server that has just thawed has not yet heard of its loss."""
        return name in self._held and time.monotonic() < self._trusted_until

    async def run(self) -> NoReturn:
        import psycopg

        from storage.engine import postgres

        answer_timeout.set(TIMEOUT)
        while True:
            try:
                async with await postgres.open_session(self._engine, SESSION_NAME) as session:
                    await self._attend(session)
            except psycopg.Error as error:
                if (task := asyncio.current_task()) and task.cancelling():
                    raise asyncio.CancelledError from None  # the driver's own error has taken its place
                log.warning("Lost PostgreSQL: %s", str(error).partition("\n")[0])
            self._lose_touch()
            await asyncio.sleep(1)

    async def _attend(self, session: Any) -> NoReturn:
        await session.execute(f"SET idle_session_timeout = '{TIMEOUT}s'")
        await session.execute(f"LISTEN {CHANNEL}")
        self._signals.publish_all()
        locked: set[str] = set()
        while True:
            asked_at = time.monotonic()
            await session.execute(_EVICT_THE_FROZEN)
            locked = await _lock(session, locked, set(self.wanted))
            self._hold(locked, asked_at + TRUST)
            async for notice in session.notifies(timeout=HEARTBEAT):
                sender, signals = json.loads(notice.payload)
                if sender != self._id:
                    for topic, key in signals:
                        self._signals.publish(Signal(topic, key))

    def _hold(self, names: set[str], until: float) -> None:
        now = time.monotonic()
        changed = names != self._held or self._trusted_until <= now
        self._held, self._trusted_until = names, until
        if self._lapse:
            self._lapse.cancel()
        self._lapse = asyncio.get_running_loop().call_later(until - now, self._lose_touch)
        if changed:
            self._signals.publish(Signal("locks"))

    def _lose_touch(self) -> None:
        self._held = set()
        self._signals.publish(Signal("locks"))
        self._signals.publish(Signal("tokens"))  # we may have missed a revocation


async def _lock(session: Any, locked: set[str], wanted: set[str]) -> set[str]:
    """Gives up the locks that are no longer wanted, tries for the rest, and says which the session has."""
    for name in locked - wanted:
        await session.execute("SELECT pg_advisory_unlock(%s)", [_lock_id(name)])
    taken = set()
    if free := list(wanted - locked):
        tried = await session.execute(
            "SELECT pg_try_advisory_lock(id) FROM unnest(%s::bigint[]) AS id", [list(map(_lock_id, free))]
        )
        taken = {name for name, (got,) in zip(free, await tried.fetchall(), strict=True) if got}
    return locked & wanted | taken


def _lock_id(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
