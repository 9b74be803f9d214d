"""The audit log as JSON Lines, which anyone can verify, or as CSV, which a spreadsheet can safely open."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, Literal

import msgspec

from bot import exact_json
from bot.app import App
from bot.clock import timestamp
from storage import audit, requests
from storage.maintenance import read_log
from storage.models import Event

Form = Literal["jsonl", "csv"]
Entry = dict[str, Any]

PAGE = 500
FACTS = ("server", "tool", "risk", "cause", "note")
COLUMNS = ("seq", "time", "kind", "actor", "request", *FACTS, "data", "call", "hash")
MAX_CELL_LENGTH = 32_000  # in UTF-16 units. Excel spills what is past 32,767 into a new cell
CUT = "… (cut; the JSON Lines export has it whole)"

# What would split a line for some readers, steer a terminal, or reorder the text around it.
_UNSEEN = "[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]"
_PADDING = r'[\s\x00-\x1f\u200b-\u200f\u2060\ufeff"]'
_FORMULA = rf"(?={_PADDING}{{0,32}}[-=+@＝＋－＠﹦﹢﹣﹫−]|{_PADDING}{{33}})"
# Where commas mark decimals, a spreadsheet splits at semicolons, tabs and line ends, even inside our quotes.
_CELL_START = re.compile(rf"^(?=[\t\r\n])|(?:^|(?<=[;\t\r\n])){_FORMULA}")
_ESCAPED_IN_LINE = re.compile(_UNSEEN)
_ESCAPED_IN_CELL = re.compile(f"{_UNSEEN}|;{_FORMULA}")


def lines(app: App, form: Form, first: int = 1) -> Iterator[str]:
    """Each event from number `first` to the latest at the start, as one line with its ending."""
    if form == "csv":
        yield _csv_line(COLUMNS)
    for entry in _entries(app, first):
        yield _csv_line(_cells(entry)) if form == "csv" else _json(entry, _ESCAPED_IN_LINE) + "\n"


def _entries(app: App, first: int) -> Iterator[Entry]:
    read = app.db.read_now
    last, previous = read(lambda tx: (read_log.last(tx), read_log.hash_before(tx, first)))
    while page := read(partial(read_log.page, first=first, last=last, limit=PAGE)):
        secrets = [_json(value, _ESCAPED_IN_LINE)[1:-1] for value in app.vault.values.values()]
        shown = read(partial(audit.as_shown, found=[event for event, _ in page]))
        for (stored, call), event in zip(page, shown, strict=True):
            entry = _entry(app, event, previous, secrets) | ({} if event is stored else {"redacted": True})
            if call is not None and event.request:
                if not call:
                    call = read(partial(requests.submission, number=event.request))[0]
                entry["call"] = _masked_again(app, call, secrets) or _compact(call)
            yield entry
            first, previous = event.seq + 1, event.hash


def _entry(app: App, event: Event, previous: str, secrets: list[str]) -> Entry:
    masked = _masked_again(app, event.data, secrets)
    entry = {
        "seq": event.seq,
        "time": timestamp(event.at),
        "at": event.at,
        "kind": event.kind,
        "actor": event.actor,
        "request": event.request,
        "data": masked or _compact(event.data),
        "previous": previous,
        "hash": event.hash,
    }
    return entry | {"redacted": True} if masked else entry


def _masked_again(app: App, text: str, secrets: list[str]) -> msgspec.Raw | None:
    """A value may have entered the vault too lately for the record to have been masked again."""
    if not any(secret in text for secret in secrets):
        return None
    value = exact_json.parse(text)
    masked = app.masker.value(value)
    return None if masked is value else msgspec.Raw(exact_json.encode(masked))


def _compact(text: str) -> msgspec.Raw | str:
    """A log that was tampered with is exported too, so what is no longer JSON becomes a string."""
    try:
        return msgspec.Raw(msgspec.json.format(text, indent=-1))
    except msgspec.DecodeError:
        return text


def _json(value: Any, escaped: re.Pattern[str]) -> str:
    return escaped.sub(lambda found: f"\\u{ord(found[0]):04x}", msgspec.json.encode(value).decode())


def _cells(entry: Entry) -> Iterator[str]:
    facts = msgspec.json.decode(entry["data"]) if isinstance(entry["data"], msgspec.Raw) else {}
    for column in COLUMNS:
        value = (facts if column in FACTS else entry).get(column)
        if isinstance(value, msgspec.Raw):
            yield _fitted(_json(value, _ESCAPED_IN_CELL))
        else:
            yield "" if value is None else _fitted(_CELL_START.sub("'", str(value)))


def _fitted(cell: str) -> str:
    if 2 * len(cell) <= MAX_CELL_LENGTH:
        return cell
    start = (
        cell[:MAX_CELL_LENGTH].encode("utf-16-le")[: 2 * MAX_CELL_LENGTH].decode("utf-16-le", errors="ignore")
    )
    return cell if start == cell else start + CUT


def _csv_line(cells: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()
