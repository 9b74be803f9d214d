"""Runs units of work: plain functions over a transaction.

One thread commits whatever is waiting together, and callers are answered after the commit. A unit may be
run twice, so it must change nothing but the database.
"""

import asyncio
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import Context
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError, InterfaceError, InternalError, OperationalError

from storage import kv, requests, schema
from storage.engine import replicas
from storage.engine.connect import begin_writing, open_engine
from storage.engine.signals import Signals
from storage.engine.transaction import Signal, Transaction
from storage.errors import Unavailable

T = TypeVar("T")
Unit = Callable[[Transaction], T]

BATCH = 128  # bounds how long a tap waits behind a flood
STAND_ASIDE = 0.005  # seconds, at most
OUTSIDE_CHANGES = "outside changes"


class Job(NamedTuple):
    unit: Unit[Any]
    marks: Sequence[str] = ()
    request: str | int | None = None


class Database:
    def __init__(self, url: str, now: Callable[[], float] = time.time) -> None:
        self.engine = open_engine(url)
        self.now = now
        self.id = uuid.uuid4().hex  # of this process, among those that share the database
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        self.signals = Signals()
        self.serving = False
        self._writer = ThreadPoolExecutor(1, "writer")
        self._readers = ThreadPoolExecutor(4, "reader")
        self._waiting: deque[tuple[Job, asyncio.Future[Any]]] = deque()
        self._background: deque[tuple[Job, asyncio.Future[Any]]] = deque()
        self._units_done = threading.Event()
        self._kept: dict[str | None, Connection] = {}
        self._draining: asyncio.Task[None] | None = None
        with self._transaction() as tx:
            schema.upgrade(tx.connection)

    async def write(
        self,
        unit: Unit[T | Exception],
        *,
        marks: Sequence[str] = (),
        request: str | int | None = None,
        bulk: bool = False,
    ) -> T:
        """Commits a unit. If it raises, its work is undone; if it returns an error, that is raised after.

        `marks` and `request` name what it will read, so that one query fetches that for the whole commit.
        `bulk` work goes behind all other.
        """
        result: T = await self._enqueue(Job(unit, marks, request), bulk)
        return result

    async def write_retrying(self, unit: Unit[T]) -> T:
        """Waits out an outage. For recording what has been sent, since to forget that is to send it twice."""
        while True:
            try:
                return await self.write(unit)
            except Unavailable:
                await asyncio.sleep(0.5)

    def write_background(self, unit: Unit[object]) -> None:
        """For bookkeeping that nobody waits for, and that may be lost."""
        self._enqueue(Job(unit), bulk=True).cancel()

    async def read(self, unit: Unit[T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._readers, self.read_now, unit)

    async def read_on_loop(self, unit: Unit[T]) -> T:
        """Reads a row or two by key. On SQLite that takes less time than reaching another thread."""
        if not self.is_sqlite:
            return await self.read(unit)
        with self._transaction("peek") as tx:
            return unit(tx)

    def read_now(self, unit: Unit[T]) -> T:
        with self._transaction() as tx:
            return unit(tx)

    def write_now(self, unit: Unit[T | Exception]) -> T:
        """For commands, which have no event loop to keep free."""
        (result,), _ = self._commit([Job(unit)])
        if isinstance(result, Exception):
            raise result
        value: T = result
        return value

    def close(self) -> None:
        self._writer.shutdown()
        self._readers.shutdown()
        while self._kept:
            self._kept.popitem()[1].close()
        self.engine.dispose()

    def _enqueue(self, job: Job, bulk: bool) -> asyncio.Future[Any]:
        future = asyncio.get_running_loop().create_future()
        (self._background if bulk else self._waiting).append((job, future))
        if self._draining is None:
            self._draining = asyncio.create_task(self._drain(), context=Context())
        return future

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        try:
            while batch := self._next_batch():
                jobs = [job for job, _ in batch]
                self._units_done.clear()
                committed = loop.run_in_executor(self._writer, self._commit, jobs)
                if self.is_sqlite:
                    # SQLite lets go of the interpreter for every row, and two threads that trade it back
                    # and forth are slower than one. So the loop stands aside, and overlaps only the sync.
                    self._units_done.wait(STAND_ASIDE)
                results, signals = await committed
                for signal in signals:  # first, so that a waiting agent is the first to wake
                    self.signals.publish(signal)
                for (_, future), result in zip(batch, results, strict=True):
                    if not future.done():
                        (future.set_exception if isinstance(result, Exception) else future.set_result)(result)
        finally:
            self._draining = None

    def _next_batch(self) -> list[tuple[Job, asyncio.Future[Any]]]:
        batch: list[tuple[Job, asyncio.Future[Any]]] = []
        for queue in (self._waiting, self._background):
            while queue and len(batch) < BATCH:
                batch.append(queue.popleft())
        return batch

    def _commit(self, jobs: list[Job]) -> tuple[list[Any], list[Signal]]:
        try:
            with self._transaction("write") as tx:
                begin_writing(tx.connection)
                tx.now = round(float(self.now()), 3)  # after the lock, or a deadline could slip by
                kv.load(tx, (key for job in jobs for key in job.marks))
                requests.load(tx, [job.request for job in jobs if job.request])
                results = [_run(job.unit, tx) for job in jobs]
                if tx.signals and not self.is_sqlite:
                    replicas.notify(tx, self.id)
                elif tx.signals and not self.serving:
                    kv.add(tx, OUTSIDE_CHANGES)  # SQLite cannot notify, so the server watches this
                tx.finish()
                self._units_done.set()
                tx.connection.commit()
            return results, list(tx.signals)
        except Exception as error:
            if len(jobs) == 1 or isinstance(error, Unavailable):
                return [error] * len(jobs), []
        # One of them failed halfway. Savepoints would cost every commit; this costs only the rare bad one.
        alone = [self._commit([job]) for job in jobs]
        return [results[0] for results, _ in alone], [signal for _, signals in alone for signal in signals]

    @contextmanager
    def _transaction(self, job: str | None = None) -> Iterator[Transaction]:
        """On SQLite a named job keeps its connection, and with it the pages that it has read."""
        try:
            connection = self._kept.pop(job, None) or self.engine.connect()
            try:
                yield Transaction(connection, self.now())
            except BaseException:
                connection.close()
                raise
            if not (job and self.is_sqlite and self._kept.setdefault(job, connection) is connection):
                connection.close()
        except (OperationalError, InterfaceError, InternalError) as error:
            cause = str(error.orig).partition("\n")[0]
            raise Unavailable(f"The database is not available: {cause}") from None


def _run(unit: Unit[Any], tx: Transaction) -> Any:
    writes = tx.writes
    try:
        return unit(tx)
    except Exception as error:
        if tx.writes != writes or isinstance(error, DBAPIError):
            raise
        return error
