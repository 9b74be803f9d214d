"""Hours of the week, as in a rule's `during`."""

import re
from zoneinfo import ZoneInfo

from bot.config.entry import Entry
from bot.config.model import MINUTES_A_DAY, MINUTES_A_WEEK, Hours
from bot.config.values import DAYS

_DAY, _TIME, _TO = r"([a-z]{3,9})", r"(\d{1,2}[:.]\d\d)", r" ?(?:[-–—~]|to ) ?"
_STRETCH = re.compile(f"{_DAY} {_TIME}{_TO}{_DAY} {_TIME}")
_DAILY = re.compile(f"(?:{_DAY}(?:{_TO}{_DAY})?)? ?(?:{_TIME}{_TO}{_TIME})?")


def read_hours(entry: Entry, zone: ZoneInfo) -> Hours:
    periods: list[tuple[int, int]] = []
    for item in entry.items():
        for text in item.text().replace("：", ":").lower().split(","):
            try:
                periods += _periods(" ".join(text.split()))
            except ValueError:
                examples = '"fri 16:00-mon 08:00", "mon-fri 09:00-17:00", "22:00-06:00" or "sat-sun"'
                raise item.expected(f"hours of the week, such as {examples}") from None
    if not periods:
        raise entry.error("`during` is empty. Name some hours, or remove it.")
    return Hours(tuple(periods), zone)


def _periods(text: str) -> list[tuple[int, int]]:
    """Each one's start and length."""
    if stretch := _STRETCH.fullmatch(text):
        start, end = (
            _day(day) * MINUTES_A_DAY + _time(at) for day, at in (stretch.groups()[:2], stretch.groups()[2:])
        )
        return [(start, _length(start, end, MINUTES_A_WEEK))]
    if not text or not (daily := _DAILY.fullmatch(text)):
        raise ValueError(text)
    first, last = (_day(daily[1]), _day(daily[2] or daily[1])) if daily[1] else (0, 6)
    start, end = (_time(daily[3]), _time(daily[4])) if daily[3] else (0, MINUTES_A_DAY)
    days = range(first, first + (last - first) % 7 + 1)
    return [(day * MINUTES_A_DAY + start, _length(start, end, MINUTES_A_DAY)) for day in days]


def _length(start: int, end: int, cycle: int) -> int:
    if start == end:  # it could mean never or always
        raise ValueError(start)
    return (end - start) % cycle or cycle


def _day(word: str) -> int:
    [day] = [number for number, name in enumerate(DAYS) if name.startswith(word)]
    return day


def _time(text: str) -> int:
    hour, minute = map(int, re.split("[:.]", text))
    if minute > 59 or hour * 60 + minute > MINUTES_A_DAY:
        raise ValueError(text)
    return hour * 60 + minute
