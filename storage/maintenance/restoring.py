"""What tells a restored database from one that has been in use all along, and what it must forget."""

from sqlalchemy import select

from storage import kv, requests
from storage.engine.transaction import Transaction
from storage.models import SPENDING_TIME, Request
from storage.tables import events
from storage.tables import requests as table

RESTORED = "home.restored"
BACKED_UP_AT = kv.Value("backed up at", float)  # only in a backup, until a server first runs on it

_r, _e = table.c, events.c


def unused_since(tx: Transaction, seq: int, hash_: str) -> float | None:
    """That event's time, if the log has it and no request has been touched since."""
    used = select(_e.seq).where(_e.seq > seq, _e.request.is_not(None) | (_e.kind == RESTORED)).limit(1)
    at = tx.execute(select(_e.at).where(_e.seq == seq, _e.hash == hash_)).scalar()
    return None if tx.execute(used).first() else at


def still_open(tx: Transaction) -> list[Request]:
    """The pending requests, and the approvals that could still be spent."""
    in_time = (_r.deadline_at > tx.now) | (_r.decided_at > tx.now - SPENDING_TIME)
    unspent = (_r.status == "approved") & _r.consumed_at.is_(None) & in_time
    return requests.rows(tx, select(table).where((_r.status == "pending") | unspent).order_by(_r.number))


def continue_numbers_after(tx: Transaction, number: int) -> None:
    kv.put(tx, requests.NUMBER, number)
