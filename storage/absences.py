"""Who is away, and until when."""

import msgspec

from storage import kv
from storage.engine.transaction import Transaction


def read(tx: Transaction) -> dict[str, float]:
    mark = kv.get(tx, "away")
    stored = msgspec.json.decode(mark.text, type=dict[str, float]) if mark else {}
    return {person: until for person, until in stored.items() if until > tx.now}


def put(tx: Transaction, person: str, until: float) -> None:
    kv.put(tx, "away", text=msgspec.json.encode(read(tx) | {person: until}).decode())
    tx.signal("away")
