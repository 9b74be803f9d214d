"""Secrets that are known by their own shape, wherever they stand."""

import re
from collections.abc import Iterator
from functools import cache

from bot.risk.masking.inert import Span, is_key_material
from bot.risk.masking.vendors import IDENTIFIERS, MARKED, PREFIXED, WEBHOOKS

_STARTS = {rest: "|".join(starts.split()) for rest, starts in PREFIXED.items()}
_TELEGRAM = r"\d{5,16}(?::|%3[Aa])[\w-]{30}"
# Most vendors now issue a short prefix and a long random tail, so that shape counts whoever issued it.
_UNLISTED = (
    rf"(?!(?:{'|'.join(IDENTIFIERS.split())})[_-])(?:[a-z][a-z0-9]{{1,11}}|[A-Z]{{2,10}})"
    r"(?:[_-][a-z0-9]{1,12}){0,3}[_-](?P<tail>[A-Za-z0-9]{30,}+)(?![\w+/=-]|\.\w)"
)


def _sign(starts: str, rest: str) -> str:
    """The prefix and the first of what follows it. RE2 runs this, and cannot look ahead."""
    alphabet, _, count = rest.partition("{")
    length = min(int(re.split("[,}]", count)[0]), 20)
    return rf"(?:{starts.partition('(?=')[0]}){alphabet}{{{length}}}"


# The quick test for whether a text needs a closer look.
TOKEN_SIGN = "|".join(
    [
        *(_sign(starts, rest) for rest, starts in _STARTS.items()),
        *(*MARKED, *WEBHOOKS, _TELEGRAM, r"[_-][A-Za-z0-9]{30}"),
    ]
)
_TOKEN = (
    # A token may follow an escape, as in `\nghp_...` or `%20ghp_...`, but not the letters of a word.
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))(?<![\w-][_-](?=eyJ|SG\.))(?=[\w+/~.-][^\s\"']{13})"
    rf"(?:{'|'.join(f'(?:{starts})(?P<rest{n}>{rest})' for n, (rest, starts) in enumerate(_STARTS.items()))}"
    rf"|{'|'.join(MARKED.values())}|(?<![\\_-]){_UNLISTED})"
    rf"|(?<!\d){_TELEGRAM}[\w-]*+"
    rf"|(?:{'|'.join(WEBHOOKS)})(?P<webhook>[\w-]{{16,}}+)"
)
_WORD = re.compile(r"(?!.*[^aeiouy]{5})(?=.*[aeiouy]).{2,}", re.IGNORECASE)  # it can be pronounced
_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# `image:digest` and `time:uuid` look like a Telegram token but for their alphabet.
_NUMBER_AND_HASH = re.compile(r"\d+:(?:[0-9a-f]{32}|[0-9a-f-]{36}|[0-9a-f]{40}|[0-9a-f]{64})")

KEY_SIGN = r"PRIVATE KEY"
_KEY_START = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:\s|\\[rn])++(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.:/-]{1,100}+)*+"
)
_KEY_LINE = re.compile(r"(?:\s|\\{1,2}[rn])*+([A-Za-z0-9+/=]++)")
_SHORTEST_FULL_LINE = 16


@cache
def _token_pattern() -> re.Pattern[str]:
    """Compiled at its first use, to keep the start quick."""
    return re.compile(_TOKEN, re.ASCII)


def tokens(text: str) -> Iterator[Span]:
    for match in _token_pattern().finditer(text):
        group = match.lastgroup
        if group == "webhook":
            yield match.span(group)
        elif group == "tail":
            if _is_random(match[group]):
                yield match.span()
        elif not (_is_wording(match[group]) if group else _NUMBER_AND_HASH.fullmatch(match[0])):
            yield match.span()


def _is_wording(text: str) -> bool:
    """As in `sk-learn-contrib-lightning` or `mat_transposeInPlaceFast`, which only begin like a token."""
    runs = _RUN.findall(text)
    words = [run for run in runs if run.isalpha()]
    is_short = len(text) < 20 and text.isalnum()  # too little to tell by
    return (
        not is_short
        and 1 < len(words) >= len(runs) - 1
        and all(len(word) < 16 for word in words)
        and sum(len(word) for word in words if _WORD.fullmatch(word)) > 0.85 * sum(map(len, words))
        and len(runs) < len(text) / 3.5
    )


def _is_random(text: str) -> bool:
    """Both cases, changing as often as chance would have them. A hash has one case, and a name has words."""
    return text not in (text.lower(), text.upper()) and len(_RUN.findall(text)) > len(text) / 3.5


def private_keys(text: str) -> Iterator[Span]:
    """The base64 that follows a key's first line, up to the first thing that could be a command."""
    for header in _KEY_START.finditer(text):
        start, end = None, header.end()
        while (line := _KEY_LINE.match(text, end)) and is_key_material(line[1]):
            short = len(line[1]) < _SHORTEST_FULL_LINE
            if short and start is not None and len(line[1]) % 4:
                break
            start, end = start or line.start(1), line.end()
            if short:
                break
        if start is not None:
            yield start, end


def holds_token(text: str) -> bool:
    return any(tokens(text)) or any(private_keys(text))
