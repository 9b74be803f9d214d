"""Stored requests together with their submissions, for running them through a policy again."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, select

from storage import call_text
from storage.engine.transaction import Transaction
from storage.models import Request
from storage.tables import requests, submissions

BATCH_SIZE = 500


class Stored(NamedTuple):
    request: Request
    masked: str | None  # None once it has been erased
    sealed: bytes | None


def after(tx: Transaction, number: int, since: float) -> list[Stored]:
    """The next batch, oldest first."""
    return _stored(tx, BATCH_SIZE, requests.c.number > number, requests.c.created_at >= since)


def numbered(tx: Transaction, numbers: Collection[int]) -> list[Stored]:
    return _stored(tx, len(numbers), requests.c.number.in_(numbers))


def _stored(tx: Transaction, limit: int, *conditions: ColumnElement[bool]) -> list[Stored]:
    query = (
        select(requests, submissions.c.masked, submissions.c.packed, submissions.c.sealed)
        .outerjoin(submissions, submissions.c.request == requests.c.number)
        .where(*conditions)
        .order_by(requests.c.number)
        .limit(limit)
    )
    return [
        Stored(Request(*request), None if masked is None else call_text.unpack(masked, packed), sealed)
        for *request, masked, packed, sealed in tx.execute(query).all()
    ]
