"""A call's masked text as it is stored, and the fingerprint by which the audit chain covers it."""

import hashlib
import zlib
from typing import NamedTuple

import msgspec

from storage.models import Terms

MAX_PLAIN_LENGTH = 1024  # a shorter text gains too little from compression


class Stored(NamedTuple):
    masked: str  # empty if it is packed
    packed: bytes | None
    length: int | None  # of the text that is packed
    hash: bytes

    @property
    def columns(self) -> dict[str, object]:
        return {"masked": self.masked, "packed": self.packed, "length": self.length}


def pack(text: str) -> Stored:
    """Slow for a large text, so call it outside the transaction."""
    if len(text) <= MAX_PLAIN_LENGTH:
        return Stored(text, None, None, hash_of(text))
    return Stored("", zlib.compress(text.encode()), len(text), hash_of(text))


def unpack(masked: str, packed: bytes | None) -> str:
    return masked if packed is None else zlib.decompress(packed).decode()


def hash_of(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def fingerprint(text_hash: bytes, terms: Terms) -> str:
    """Of all that people were shown of a call. Stored events depend on it, so it must never change."""
    choices = [(choice.id, choice.label, choice.approves) for choice in terms.choices]
    shown = msgspec.json.encode((terms.summary, terms.reasons, choices, terms.place, terms.task))
    return hashlib.sha256(text_hash + shown).hexdigest()[:32]
