"""The files that a patch touches, in Codex's format or as a unified diff."""

import re

from bot.risk.budget import spend
from bot.risk.model import Part
from bot.risk.paths import WorkingDir, editing, writing

_HEADER = re.compile(
    r"^[^\S\n]*+\*\*\*[^\S\n]*+(?P<verb>Add|Update|Delete|Move) (?:File|to):(?P<paths>.*)"
    r"|^--- (?:a/)?(?P<old>[^\t\n]*+).*+\n\+\+\+ (?:b/)?(?P<new>[^\t\n]*+)"
    r"|^(?:rename|copy) (?:from|to) (?P<renamed>.*)",
    re.MULTILINE | re.IGNORECASE,
)


def patching(patch: str, workdir: WorkingDir) -> list[Part]:
    """One part a file; none if the text is no patch."""
    return [
        writing(path, workdir, deletes=True) if deletes else editing(path, workdir)
        for path, deletes in patched_files(patch).items()
    ]


def patched_files(patch: str) -> dict[str, bool]:
    """Each path, and whether the patch deletes it."""
    deleted: dict[str, bool] = {}
    for header in _HEADER.finditer(patch):
        spend(5)
        if header["verb"]:
            paths, deletes = header["paths"].split(" -> "), header["verb"].lower() == "delete"
        elif header["renamed"]:
            paths, deletes = [header["renamed"]], False
        else:
            paths, deletes = [header["old"], header["new"]], header["new"].strip() == "/dev/null"
        for path in (path.strip().strip('"') for path in paths):
            if path and path != "/dev/null":
                deleted[path] = deletes or deleted.get(path, False)
    return deleted
