"""Keeps someone else's text from becoming a link, where a messenger has no markup that is known to do so."""

import re
from collections.abc import Iterable

# What markup or a messenger's own search for addresses would need to find side by side.
_JOINTS = re.compile(r"(?<=[.。@])(?=[0-9A-Za-z])|(?<=:)(?=//)|(?<=\])(?=[(:])|(?<=<)(?=[/@A-Za-z])")
# Characters that a messenger would drop, or that would reorder the text around them.
_UNSHOWABLE = re.compile(r"[\x00-\x08\x0b-\x1f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Around the NUL between two pieces: the same mark twice, or stars between a letter and punctuation.
_CLASH = re.compile(r"([*`])\0\1|\w\0\*+[^\w*]|[^\w*]\*+\0\w")


def unlinked(text: str) -> str:
    """Looks the same, but a space of no width breaks up each address, link, tag and mention."""
    return _JOINTS.sub("\u200b", text)


def showable(text: str) -> str:
    """Spells out the characters that cannot be shown."""
    return _UNSHOWABLE.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text)


def joined_markdown(pieces: Iterable[str]) -> str:
    """With a space wherever CommonMark would read two pieces' marks as one, or stars as text."""
    text = ""
    for piece in pieces:
        text += f" {piece}" if _CLASH.search(f"{text[-3:]}\0{piece[:3]}") else piece
    return text
