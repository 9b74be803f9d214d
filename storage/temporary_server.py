"""A command that listens while no server does, and how a server that starts has it make way."""

from storage import kv
from storage.engine.transaction import Transaction

_KEY = "stand-in"


def announce(tx: Transaction, process_id: str) -> None:
    kv.put(tx, _KEY, text=process_id)


def is_welcome(tx: Transaction, process_id: str) -> bool:
    mark = kv.get(tx, _KEY)
    return bool(mark and mark.text == process_id)


def dismiss(tx: Transaction) -> bool:
    """True if one may be listening. It stops within a few seconds."""
    present = kv.get(tx, _KEY) is not None
    if present:
        kv.drop(tx, _KEY)
    return present
