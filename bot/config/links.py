"""An agent's `links`: the pages that its cards may link to."""

import re
from fnmatch import fnmatchcase
from urllib.parse import unquote

from bot.config.entry import Entry

MAX_LENGTH = 500

# No user part, and none of the characters that browsers drop or read in their own way.
_ADDRESS = re.compile(
    r"(?P<origin>https?://(?P<star>\*\.)?[a-z0-9-]+(\.[a-z0-9-]+)*(:[0-9]{1,5})?)"
    r"(?P<path>/[\w.~!$&'()*+,;=:@%/-]*)?(?P<rest>[?#][\w.~!$&'()*+,;=:@%/?#-]*)?",
    re.ASCII | re.IGNORECASE,
)


def read_links(entry: Entry) -> tuple[str, ...]:
    for item in entry.items():
        found = _ADDRESS.fullmatch(item.text())
        if not found or found["rest"]:
            raise item.expected(
                'addresses such as "https://github.com/acme/*", in ASCII and with no user part or query. '
                "A * may stand in the path, or for the start of the host, as in *.example.com"
            )
    return tuple(item.text() for item in entry.items())


def is_allowed(link: str, patterns: tuple[str, ...]) -> bool:
    """Host and path are matched apart, so that no wildcard reaches from one into the other."""
    found = _ADDRESS.fullmatch(link) if len(link) <= MAX_LENGTH else None
    if not found or found["star"] or re.search(r"[/\\]\.\.", unquote(unquote(found["path"] or ""))):
        return False
    return any(
        fnmatchcase(found["origin"].lower(), it["origin"].lower())
        and fnmatchcase(found["path"] or "/", it["path"] or "/")
        for it in filter(None, map(_ADDRESS.fullmatch, patterns))
    )
