"""The one Protocol Buffers message that the long connection carries."""

from collections.abc import Iterator
from dataclasses import dataclass, field

CONTROL, DATA = 0, 1
# Field numbers. The first four are numbers, which Feishu requires even when they are zero.
SEQUENCE, LOG, SERVICE, METHOD, HEADER, PAYLOAD = 1, 2, 3, 4, 5, 8


@dataclass(slots=True)
class Frame:
    fields: dict[int, int | bytes]  # by number, all but the headers; an answer returns them as they came
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def ping(cls, service: int) -> "Frame":
        return cls({SEQUENCE: 0, LOG: 0, SERVICE: service, METHOD: CONTROL}, {"type": "ping"})

    @classmethod
    def decode(cls, data: bytes) -> "Frame":
        """Raises ValueError if it is malformed."""
        frame = cls({})
        for number, value in _read(data):
            if number == HEADER:
                pair = dict(_read(_bytes(value)))
                frame.headers[_bytes(pair.get(1)).decode()] = _bytes(pair.get(2, b"")).decode()
            else:
                frame.fields[number] = value
        return frame

    @property
    def payload(self) -> bytes:
        return _bytes(self.fields.get(PAYLOAD, b""))

    def encode(self) -> bytes:
        headers = [(HEADER, _field(1, k.encode()) + _field(2, v.encode())) for k, v in self.headers.items()]
        return b"".join(_field(*it) for it in sorted([*self.fields.items(), *headers], key=lambda it: it[0]))


def _field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    return _varint(number << 3 | 2) + _varint(len(value)) + value


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def _read(data: bytes) -> Iterator[tuple[int, int | bytes]]:
    at = 0
    while at < len(data):
        key, at = _read_varint(data, at)
        value, at = _read_varint(data, at)
        if key & 7 == 0:
            yield key >> 3, value
        elif key & 7 == 2 and at + value <= len(data):
            yield key >> 3, data[at : at + value]
            at += value
        else:
            raise ValueError("a field is of an unknown type, or is cut short")


def _read_varint(data: bytes, start: int) -> tuple[int, int]:
    number = 0
    for index, byte in enumerate(data[start : start + 10]):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number, start + index + 1
    raise ValueError("a number is cut short")


def _bytes(value: int | bytes | None) -> bytes:
    if not isinstance(value, bytes):
        raise ValueError("a text is missing")
    return value
