"""The audit log. Each event's hash covers the one before it."""

import hashlib
from typing import Any

import msgspec
from sqlalchemy import insert, select

from storage import kv
from storage.engine.transaction import Transaction
from storage.models import Event
from storage.tables import events

HEAD = "audit head"
_INSERT = insert(events)


def record(tx: Transaction, kind: str, actor: str, request: int | None = None, **facts: Any) -> None:
    """Appends an event. Nothing can be taken out again, so `facts` must already be masked."""
    last, previous = head(tx)
    seq = last + 1
    data = msgspec.json.encode({name: fact for name, fact in facts.items() if fact is not None}).decode()
    hash_ = link(previous, seq, tx.now, kind, actor, request, data)
    _unsaved(tx).append(
        {
            "seq": seq,
            "at": tx.now,
            "kind": kind,
            "actor": actor,
            "request": request,
            "data": data,
            "hash": hash_,
        }
    )
    kv.put(tx, HEAD, seq, hash_)
    tx.at_end(_save)


def link(previous: str, seq: int, at: float, kind: str, actor: str, request: int | None, data: str) -> str:
    return hashlib.sha256(msgspec.json.encode((previous, seq, at, kind, actor, request, data))).hexdigest()


def head(tx: Transaction) -> tuple[int, str]:
    """The number and hash of the latest event."""
    mark = kv.get(tx, HEAD)
    return (int(mark.number), mark.text) if mark else (0, "")


def facts_of_kind(tx: Transaction, kind: str) -> list[dict[str, Any]]:
    """Oldest first. It reads the whole log, so it is for rare work."""
    query = select(events.c.data).where(events.c.kind == kind).order_by(events.c.seq)
    return [msgspec.json.decode(data) for data in tx.execute(query).scalars()]


def of_request(tx: Transaction, number: int) -> list[Event]:
    query = select(events).where(events.c.request == number).order_by(events.c.seq)
    return [Event(*row) for row in tx.execute(query)]


def _unsaved(tx: Transaction) -> list[dict[str, Any]]:
    return tx.memo("events", list)


def _save(tx: Transaction) -> None:
    tx.execute(_INSERT, _unsaved(tx))
