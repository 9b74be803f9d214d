"""Who is away, and until when."""

from storage import kv
from storage.engine.transaction import Transaction

_AWAY = kv.Value("away", dict[str, float])


def read(tx: Transaction) -> dict[str, float]:
    return {person: until for person, until in (_AWAY.get(tx) or {}).items() if until > tx.now}


def put(tx: Transaction, person: str, until: float) -> None:
    _AWAY.put(tx, read(tx) | {person: until})
    tx.signal("away")
