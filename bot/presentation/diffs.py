"""What an edit changes, as the lines of a diff."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby, pairwise

from bot.presentation.language import Gettext

CONTEXT = 2  # unchanged lines that stay on each side of a change
LONG_LINE = 160
LINE_CONTEXT = 30  # the same in characters, within a long line
PASSES = 6  # each takes about linear time, so that no input can stall the server

# Patch programs accept indented headers and hunks, so a line like that is never taken for context.
_HUNK_LINE = re.compile(r"[-+]| (?!\s*(?:[-+]|\*\*\*|@@))")


def compare(before: Sequence[str], after: Sequence[str], passes: int = PASSES) -> list[str]:
    """Every line of both, marked as kept, removed or added. This is patience diff."""
    start = _common_start(before, after)
    end = _common_start(before[start:][::-1], after[start:][::-1])
    old, new = before[start : len(before) - end], after[start : len(after) - end]
    lines = [f" {it}" for it in before[:start]]
    if passes and (anchors := _anchors(old, new)):
        for (i, j), (next_i, next_j) in pairwise([(-1, -1), *anchors, (len(old), len(new))]):
            lines += compare(old[i + 1 : next_i], new[j + 1 : next_j], passes - 1)
            lines += [f" {it}" for it in old[next_i : next_i + 1]]
    else:
        lines += [*(f"-{it}" for it in old), *(f"+{it}" for it in new)]
    return lines + [f" {it}" for it in before[len(before) - end :]]


def folded(_: Gettext, lines: Sequence[str]) -> list[str]:
    """Leaves out what is unchanged and far from any change."""
    runs = [(kept, list(run)) for kept, run in groupby(lines, lambda it: it.startswith(" "))]
    shown: list[str] = []
    for index, (kept, run) in enumerate(runs):
        head = CONTEXT if index or len(runs) == 1 else 0
        tail = CONTEXT if index < len(runs) - 1 else 0
        if not kept:
            shown += _narrowed(run)
            continue
        run = [it if len(it) <= LONG_LINE else it[:LONG_LINE] + "…" for it in run]
        if (hidden := len(run) - head - tail) > 1:
            run[head : head + hidden] = ["⋯ " + _("{n} unchanged lines").format(n=hidden)]
        shown += run
    return shown


def refolded(_: Gettext, patch: str) -> Iterator[str]:
    """A patch's hunks, compared again, since an agent may replace a whole file to change one line."""
    for is_hunk, group in groupby(patch.split("\n"), lambda it: bool(_HUNK_LINE.match(it))):
        run = list(group)
        if is_hunk and not any(it.startswith(("--- ", "+++ ")) for it in run):
            before, after = ([it[1:] for it in run if it[0] != other] for other in "+-")
            run = folded(_, compare(before, after))
        yield from run


def _common_start(one: Sequence[str], other: Sequence[str]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Where lines match, in order. Lines that each side has once are the surest, so they are tried first."""
    in_old, in_new = Counter(old), Counter(new)
    places = {key: j for j, key in enumerate(_numbered(new))}
    pairs = [(i, places[key]) for i, key in enumerate(_numbered(old)) if key in places]
    unique = [(i, j) for i, j in pairs if in_old[old[i]] == in_new[old[i]] == 1]
    return _longest_rising(unique or pairs)


def _numbered(lines: Sequence[str]) -> Iterator[Hashable]:
    seen: Counter[str] = Counter()
    for it in lines:
        seen[it] += 1
        yield it, seen[it]


def _longest_rising(pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    ends: list[tuple[int, int]] = []  # of the best run of each length
    previous = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda it: it[1])
        if length:
            previous[pair] = ends[length - 1]
        ends[length : length + 1] = [pair]
    run = ends[-1:]
    while run and run[-1] in previous:
        run.append(previous[run[-1]])
    return run[::-1]


def _narrowed(run: list[str]) -> list[str]:
    """One long line that replaces another is cut down to the part that differs."""
    if [it[0] for it in run] != ["-", "+"] or max(map(len, run)) <= LONG_LINE:
        return run
    texts = [it[1:] for it in run]
    same = _common_start(*texts)
    start = max(same - LINE_CONTEXT, 0)
    end = max(_common_start(*(it[same:][::-1] for it in texts)) - LINE_CONTEXT, 0)
    return [
        f"{mark}{'…' if start else ''}{it[start : len(it) - end]}{'…' if end else ''}"
        for mark, it in zip("-+", texts, strict=True)
    ]
