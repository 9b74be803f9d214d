"""A shell command against a rule's globs, one simple command at a time."""

import re
from collections.abc import Sequence

from bot.policy.globs import fold, matches, resembles
from bot.policy.values import climbs
from bot.risk.model import Part, Risk
from bot.risk.paths import WorkingDir, is_inside, normalise

# They change nothing by themselves, but they change what the commands after them mean.
_MOVES = re.compile(r"(?:cd|pushd|popd)\b ?(.*)", re.DOTALL)
_FOLDER = re.compile(r"^[^\s=]*/")


def matches_all(
    patterns: tuple[str, ...], whole: object, parts: Sequence[Part], workdir: WorkingDir, *, lowering: bool
) -> bool:
    """Every command matches, apart from low reads."""
    if whole in patterns:
        return True
    matched = False
    for part in parts:
        if part.command and any(_is(pattern, part.command) for pattern in patterns):
            matched = True
        elif part.changes or part.risk > Risk.LOW or _moves(part.command or "", workdir, lowering):
            return False
    return matched and not any(part.unread for part in parts)


def may_match(patterns: tuple[str, ...], whole: object, parts: Sequence[Part]) -> bool:
    """Some command matches, however it is called or carried."""
    if any(part.unread for part in parts):
        return True
    globs = {form for pattern in patterns for form in _forms(pattern)}
    globs |= {glob.replace(" ", " -* ", 1) for glob in globs}  # as in `git -C app push`
    carried = globs | {f"*{before}{glob}" for glob in globs for before in (" ", "/")}
    for command, wraps in {(fold(part.command), part.wraps) for part in parts if part.command}:
        spellings = {command, _FOLDER.sub("", command)}
        # Only after a wrapper may any word be the program, so that `rm *` is not for `git rm`.
        if any(resembles(glob, one) for glob in (carried if wraps else globs) for one in spellings):
            return True
    line = fold(str(whole))
    return any(resembles(pattern, line) for pattern in patterns)


def _moves(command: str, workdir: WorkingDir, lowering: bool) -> bool:
    """Whether it changes folder. A rule that lowers nothing overlooks a move that stays in the project."""
    if not (move := _MOVES.match(command)):
        return False
    folder = move[1]
    if lowering or not folder or folder[0] in "-~'\"" or "$" in folder or ".." in folder:
        return True
    return folder.startswith("/") and not is_inside(normalise(folder, workdir), workdir)


def _is(pattern: str, command: str) -> bool:
    return any(matches(form, command) for form in _forms(pattern)) and not climbs(pattern, command)


def _forms(pattern: str) -> set[str]:
    return {pattern, pattern.removesuffix(" *")}  # `git push *` is also for a bare `git push`
