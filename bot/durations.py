"""Lengths of time as people write them: 90s, 5 min, 1h30m, 7d."""

import re
from functools import lru_cache

_UNITS = {
    word: seconds
    for words, seconds in (
        ("ms", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86400),
        ("w week weeks", 7 * 86400),
        ("y year years", 365 * 86400),
    )
    for word in words.split()
}
_SPAN = r"([0-9]{1,18}(?:\.[0-9]+)?) *([a-z]+) *"


@lru_cache(maxsize=32)  # an agent sends the same few with every call
def seconds_in(text: str, *, bare_seconds: bool = False) -> float | None:
    """None if it is no length of time. With `bare_seconds`, a number alone is one."""
    text = text.strip().lower() + ("s" if bare_seconds and text.strip().isdecimal() else "")
    spans = re.findall(_SPAN, text) if re.fullmatch(f"(?:{_SPAN})+", text) else []
    if not spans or any(unit not in _UNITS for _, unit in spans):
        return None
    return sum(float(count) * _UNITS[unit] for count, unit in spans)


def for_protocol(seconds: float) -> str:
    """A whole number and `s`, `m` or `h`, which is all that the protocol takes."""
    whole = max(int(seconds), 1)
    return next(f"{whole // _UNITS[unit]:.0f}{unit}" for unit in "hms" if whole % _UNITS[unit] == 0)
