"""JSON that leaves as it came: numbers keep their digits, and what parsers disagree about is refused."""

from __future__ import annotations

import json
from json.encoder import encode_basestring

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Json = dict[str, "Any"]


class Number(float):
    """A float that remembers how it was written."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


def loads(data: bytes | str) -> Any:
    """Raises ValueError for anything but one unambiguous JSON value."""
    try:
        return json.loads(
            data,
            parse_float=Number,
            parse_int=lambda text: Number(text) if text == "-0" else int(text),
            parse_constant=_refuse_constant,
            object_pairs_hook=_object,
        )
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def dumps(value: object, sort: bool = False) -> bytes:
    try:
        return _text(value, sort).encode(errors="backslashreplace")  # a lone surrogate becomes an escape
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def fingerprint(value: object) -> str:
    """The same for the same value, to the last digit, whatever the order of its keys."""
    from hashlib import sha256

    return sha256(dumps(value, sort=True)).hexdigest()


def dig(value: object, *path: str) -> Any:
    """The value at a path of keys, or None where the path ends early."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: object, sort: bool) -> str:
    if isinstance(value, str):
        return encode_basestring(value)
    if isinstance(value, Number):
        return value.text
    if isinstance(value, dict):
        members = sorted(value.items()) if sort else value.items()
        pairs = [f"{encode_basestring(key)}:{_text(item, sort)}" for key, item in members]
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join([_text(item, sort) for item in value]) + "]"
    return json.dumps(value)


def _object(pairs: list[tuple[str, Any]]) -> Json:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError("an object has the same key twice")
    return members


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON number")
