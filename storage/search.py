"""Finds text in stored calls, whatever its case and spacing. It sees only their masked text.

The index says which calls may hold a text, and those are then read. For each segment of consecutive
requests it keeps a bitmap for each trigram, with one bit a request. Trigrams are hashed, so it holds no text.

The databases' own trigram indexes would not do. PostgreSQL's needs the text uncompressed, SQLite's keeps what
is deleted, and both are written with every request. This one is built afterwards, a segment at a time.
"""

import json
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import reduce
from operator import and_
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import delete, func, insert, select

from storage import kv
from storage.engine.transaction import Transaction
from storage.requests import masked_texts
from storage.tables import requests, search_index

SEGMENT_SIZE = 8192  # requests. The stored index depends on this, and on the next two
BUCKETS = 1024  # rows a segment
HASHES = 65536
MAX_UNINDEXED = 200  # calls that a search reads before it is worth indexing them
MAX_TRIGRAMS = 12  # of a text that are looked up; more would rule out little
MAX_QUERY_LENGTH = 500
_GENERATION = "search forgettings"

_i = search_index.c


class Segment(NamedTuple):
    """A part of the index, ready to be saved."""

    number: int
    size: int  # how many of its requests it covers, from the first
    buckets: list[bytes]
    generation: float  # how often `forget` had been called when its calls were read


def holding(tx: Transaction, text: str, numbers: Collection[int]) -> Iterator[int]:
    """Those of these calls that hold the text, newest first."""
    wanted = _words(text)
    return (number for number, masked in masked_texts(tx, numbers) if wanted in _searchable(masked))


def is_indexed(text: str) -> bool:
    return bool(_trigram_hashes(_words(text)))


def candidates(tx: Transaction, text: str, numbers: range) -> Iterator[int]:
    """The numbers of the calls that may hold the text, newest first."""
    hashes = list(_trigram_hashes(_words(text)))[:MAX_TRIGRAMS]
    buckets = {it % BUCKETS for it in hashes}
    segments = range((numbers.stop - 1) // SEGMENT_SIZE, numbers.start // SEGMENT_SIZE - 1, -1)
    for some in (segments[at : at + 16] for at in range(0, len(segments), 16)):
        query = select(search_index).where(_i.segment.in_(some), _i.bucket.in_(buckets))
        sizes, bitmaps = {}, defaultdict[int, dict[int, bytes]](dict)
        for segment, _, size, packed in tx.execute(query).all():
            sizes[segment] = size
            bitmaps[segment] |= msgspec.msgpack.decode(packed)
        for segment in some:
            first = segment * SEGMENT_SIZE
            unindexed = first + sizes.get(segment, 0)
            yield from range(
                min(first + SEGMENT_SIZE, numbers.stop) - 1, max(unindexed, numbers.start) - 1, -1
            )
            if hashes and all(it in bitmaps[segment] for it in hashes):
                shared = reduce(and_, (_unpack(bitmaps[segment][it]) for it in hashes))
                yield from (first + bit for bit in _set_bits(shared) if first + bit in numbers)


def forget(tx: Transaction, numbers: Iterable[int]) -> None:
    """Call it when these calls' text changes or is erased. Their segments are then indexed again."""
    tx.execute(delete(search_index).where(_i.segment.in_({it // SEGMENT_SIZE for it in numbers})))
    kv.add(tx, _GENERATION)


def outdated(tx: Transaction) -> list[int]:
    """The segments that are worth indexing, newest first."""
    stop = latest_request(tx) + 1
    segments = range((stop - 1) // SEGMENT_SIZE, -1, -1)
    query = select(_i.segment, _i.size).where(_i.segment.in_(segments), _i.bucket == 0)
    sizes = dict(tx.execute(query).all())
    return [
        segment
        for segment in segments
        if sizes.get(segment, 0) < SEGMENT_SIZE
        and segment * SEGMENT_SIZE + min(sizes.get(segment, 0) + MAX_UNINDEXED, SEGMENT_SIZE) <= stop
    ]


def build(tx: Transaction, segment: int) -> Segment:
    """Only reads, so that it holds up no decision."""
    generation, first = kv.number(tx, _GENERATION), segment * SEGMENT_SIZE
    size = min(latest_request(tx) + 1 - first, SEGMENT_SIZE)
    bitmaps = defaultdict[int, int](int)
    for start in range(0, size, 512):
        # Calls repeat each other's words, so each word is cut into trigrams once for all that have it.
        words, found = defaultdict[bytes, int](int), defaultdict[int, int](int)
        some = range(first + start, first + min(start + 512, size))
        for number, masked in masked_texts(tx, some):
            bit = 1 << (number - some.start)
            for word in set(_searchable(masked).split()):
                words[word] |= bit
            if len(words) > 100_000:
                _spread(words, found)
        _spread(words, found)
        for hash_, bits in found.items():
            bitmaps[hash_] |= bits << start
    buckets: list[dict[int, bytes]] = [{} for _ in range(BUCKETS)]
    for hash_, bits in bitmaps.items():
        buckets[hash_ % BUCKETS][hash_] = _pack(bits)
    return Segment(segment, size, [msgspec.msgpack.encode(it) for it in buckets], generation)


def save(tx: Transaction, segment: Segment) -> None:
    """Unless a call has changed since it was read, in which case the segment stays outdated."""
    if kv.number(tx, _GENERATION) == segment.generation:
        tx.execute(delete(search_index).where(_i.segment == segment.number))
        rows = [
            {"segment": segment.number, "bucket": bucket, "size": segment.size, "bitmaps": packed}
            for bucket, packed in enumerate(segment.buckets)
        ]
        tx.execute(insert(search_index), rows)


def latest_request(tx: Transaction) -> int:
    return tx.execute(select(func.max(requests.c.number))).scalar() or 0


def _searchable(masked: str) -> bytes:
    """A submission's values and its arguments' names, as people read them and not as JSON escapes them."""
    body = _DECODER.decode(masked)
    parts: list[str] = []
    left: list[Any] = [*(body.pop("context", None) or {}).values(), *body.values()]
    while left:
        value = left.pop()
        if isinstance(value, str):
            parts.append(value)
        elif isinstance(value, dict):
            parts += value
            left += value.values()
        elif isinstance(value, list):
            left += reversed(value)  # so that a command's words stay in their order
    return _words(" ".join(parts))


_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)  # numbers as they were written


def _words(text: str) -> bytes:
    """In UTF-8, where even one Chinese character makes a trigram."""
    return " ".join(text.casefold().split()).encode(errors="replace")


def _trigram_hashes(words: bytes) -> Collection[int]:
    """Without those that have a space in the middle, which belong to no one word."""
    middles = (at for at in range(1, len(words) - 1) if words[at] != 32)
    return {zlib.crc32(words[at - 1 : at + 2]) % HASHES for at in middles}


def _spread(words: dict[bytes, int], bitmaps: defaultdict[int, int]) -> None:
    """Moves each word's bits to its trigrams."""
    while words:
        word, bits = words.popitem()
        for hash_ in _trigram_hashes(b" %b " % word):
            bitmaps[hash_] |= bits


def _pack(bits: int) -> bytes:
    deflate = zlib.compressobj(wbits=-9, memLevel=3, strategy=zlib.Z_RLE)
    return deflate.compress(bits.to_bytes((bits.bit_length() + 7) // 8, "little")) + deflate.flush()


def _unpack(packed: bytes) -> int:
    return int.from_bytes(zlib.decompress(packed, wbits=-9), "little")


def _set_bits(bits: int) -> Iterator[int]:
    """Highest first."""
    digits = f"{bits:b}"
    at = digits.find("1")
    while at >= 0:
        yield len(digits) - 1 - at
        at = digits.find("1", at + 1)
