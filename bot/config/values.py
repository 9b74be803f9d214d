"""Single values, read as people write them."""

import re
from collections.abc import Collection
from datetime import datetime, time
from decimal import Decimal
from ipaddress import IPv4Network, IPv6Network, ip_network
from string import Formatter
from typing import Any, get_args
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from bot.config.entry import Entry, Reader
from bot.config.errors import quoted, suggestion
from bot.config.model import DAY, Language
from bot.durations import seconds_in

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

_CLOCK = re.compile(r"(\d{1,2})(?::(\d\d)(?::00)?)? *(?:([ap])\.?m\.?)?")


def flag(entry: Entry) -> bool:
    if (value := FLAGS.get(entry.text().lower())) is None:
        raise entry.expected("true or false")
    return value


def whole(entry: Entry, least: int = 1, most: int = 10**9) -> int:
    text = entry.text()
    if not re.fullmatch(r"[0-9]{1,10}", text) or not least <= int(text) <= most:
        raise entry.expected(f"a whole number from {least} to {most}, in digits alone")
    return int(text)


def number(entry: Entry) -> Decimal:
    if not re.fullmatch(r"[-+]?[0-9]+(\.[0-9]+)?", entry.text()):
        raise entry.expected("a plain number such as 500 or 0.5, with no unit or thousands separator")
    return Decimal(entry.text())


def one_of(literal: Any) -> Reader:
    options = get_args(literal)

    def read(entry: Entry) -> str:
        word = entry.text().lower()
        if word not in options:
            raise entry.error(f"`{entry.key}` cannot be {quoted(word)}. {suggestion(word, options)}")
        return word

    return read


def duration(entry: Entry) -> float:
    seconds = seconds_in(entry.text())
    if seconds is None:
        raise entry.expected("a time with its unit, such as 90s, 5m, 1h30m or 7d")
    if not 0 < seconds <= 100 * 365 * DAY:
        raise entry.expected("more than zero, and at most 100 years")
    return seconds


def _clock(text: str) -> time | None:
    match = _CLOCK.fullmatch(text.strip().lower())
    if not match or not (match[2] or match[3]):
        return None
    hour, minute = int(match[1]), int(match[2] or 0)
    if minute > 59 or (not 1 <= hour <= 12 if match[3] else (hour, minute) > (24, 0)):
        return None
    return time(hour % 12 + 12 * (match[3] == "p") if match[3] else hour % 24, minute)


def hours(entry: Entry) -> tuple[time, time]:
    match [_clock(end) for end in re.split("[-–—~]|to", entry.text())]:
        case [time() as start, time() as end] if start != end:
            return start, end
    raise entry.expected('two different times, as in "22:00-08:00"')


def weekly(entry: Entry) -> str:
    if not (cron := _once_a_week(entry.text())):
        raise entry.expected('a day and a time, such as "mon 09:00"')
    return cron


def _once_a_week(text: str) -> str | None:
    day, _space, time = " ".join(text.lower().split()).partition(" ")
    at = _clock(time) if len(day) >= 3 and any(it.startswith(day) for it in DAYS) else None
    return f"{at.minute} {at.hour} * * {day[:3]}" if at else None


def schedule(entry: Entry) -> str:
    if cron := _once_a_week(entry.text()):
        return cron
    if at := _clock(entry.text()):
        return f"{at.minute} {at.hour} * * *"
    try:
        next(CronSim(entry.text(), datetime(2000, 1, 1)))
    except (CronSimError, StopIteration):
        raise entry.expected('a time such as "09:00", or a cron line such as "0 9 * * mon-fri"') from None
    return " ".join(entry.text().split())


def timezone(entry: Entry) -> ZoneInfo:
    name = entry.text().replace(" ", "_")
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in sorted(available_timezones())}
    if name.lower() in zones:
        return ZoneInfo(zones[name.lower()])
    fix = suggestion(name, zones.values())
    fix = fix if fix.endswith("?") and not re.search(r"\d", name) else "Use a name such as Europe/Berlin."
    raise entry.error(f"{quoted(name)} is not a time zone. {fix}")


def language(entry: Entry) -> Language:
    code = entry.text().lower().replace("_", "-")
    if code.partition("-")[0] == "en":
        return "en"
    if code in ("zh", "zh-cn", "zh-hans"):
        return "zh"
    raise entry.expected("en (English) or zh (Simplified Chinese)")


def is_web_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0 and " " not in text
    except ValueError:
        return False


def webhook(entry: Entry) -> str | None:
    if entry.is_blank:
        return None
    if not is_web_address(entry.text()):
        raise entry.expected("an address that starts with http:// or https://")
    if "@" in urlsplit(entry.text()).netloc:
        raise entry.error("a password does not belong in this file. Remove it, and check the signature.")
    return entry.text()


def network(entry: Entry) -> IPv4Network | IPv6Network:
    try:
        return ip_network(entry.text(), strict=False)
    except ValueError:
        raise entry.expected("IP addresses or networks, such as 127.0.0.1 or 10.0.0.0/8") from None


def title(entry: Entry) -> str:
    """Words with names in braces, for which a call's values are put in."""
    try:
        pieces = list(Formatter().parse(entry.prose()))
    except ValueError:
        raise entry.error(
            "a brace in `title` has no partner. For the brace itself, write it twice."
        ) from None
    if any(name == "" or form or conversion for _, name, form, conversion in pieces):
        raise entry.error("braces in `title` hold only a field's name, as in {user}.")
    return entry.prose()


def words(entry: Entry) -> list[tuple[Entry, str]]:
    """A list of names, where `a, b` without brackets means the same as `[a, b]`."""
    return [(item, word.strip()) for item in entry.items() for word in re.split("[,，]", item.text()) if word]


def names(entry: Entry, known: Collection[str], section: str) -> tuple[str, ...]:
    listed = words(entry)
    for item, name in listed:
        if name not in known:
            raise item.error(f"{quoted(name)} is not in {section}. {suggestion(name, known)}")
    return tuple(dict.fromkeys(name for _, name in listed))
