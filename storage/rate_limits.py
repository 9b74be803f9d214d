"""Exact sliding windows. Acts are numbered, so "20 a minute" is one look-up: when was the 20th last?"""

from bisect import bisect_left
from collections.abc import Sequence

from storage import kv
from storage.engine.transaction import Transaction

Windows = Sequence[tuple[int, float]]  # at most this many acts in any so many seconds


def wait(tx: Transaction, key: str, windows: Windows) -> float:
    """The seconds until one more act fits."""
    longest = 0.0
    for count, seconds in windows:
        oldest = int(kv.number(tx, key)) - count + 1
        if count == 0:
            longest = max(longest, seconds)
        elif oldest > 0 and (at := kv.number(tx, f"{key}#{oldest}")):
            longest = max(longest, min(at + seconds - tx.now, seconds))
    return longest


def record(tx: Transaction, key: str, windows: Windows) -> int:
    """Counts an act, and gives its number."""
    act = kv.add(tx, key)
    stamp(tx, key, act, windows)
    return act


def stamp(tx: Transaction, key: str, act: int, windows: Windows) -> None:
    kv.put(tx, f"{key}#{act}", tx.now, until=tx.now + max(seconds for _, seconds in windows))


def used(tx: Transaction, key: str, seconds: float) -> int:
    """How many acts fall within the last `seconds`."""
    acts = range(1, int(kv.number(tx, key)) + 1)
    return len(acts) - bisect_left(acts, True, key=lambda n: kv.number(tx, f"{key}#{n}") > tx.now - seconds)
