"""Narrows a tool's grant to what its card showed: the same recipients, or the same verb on the same table."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from bot.risk.budget import spend
from bot.risk.model import Part, Scope
from bot.risk.values import flatten, words_of

_MAX_SCOPES = 20
_ADDRESSEES = re.compile(r"(?:\w+_)?(?:to|cc|bcc|recipients?|attendees|invitees|guests)(?:_\w+)?|收件人|抄送")
# These name who is reached only for a tool that sends messages.
_PLACES = re.compile(
    r"(?:\w+_)?(?:channels?|chats?|rooms?|conversations?|users?|touser|e?mails?|phones?|mobile|targets?|receivers?"
    r"|receive|contacts?|groups?|address(?:es)?|destination|jid|webhook)(?:_(?:ids?|names?|numbers?|address|url))?"
)
_BRACKETED = re.compile(r"[^<>@]*<([^<>]+)>")


def narrowed(part: Part, tool: str, scopes: tuple[Scope, ...]) -> list[Part]:
    """The part once for each scope that it needs. A grant on the whole tool covers it too."""
    wider = (Scope("tool", tool), *part.wider)
    if not 0 < len(scopes) <= _MAX_SCOPES:
        return [replace(part, scope=None, wider=wider)]
    return [replace(part, scope=scope, wider=wider) for scope in scopes]


def recipients(arguments: Mapping[str, Any], *, sends: bool) -> tuple[Scope, ...]:
    names = (name.strip() for text in _addressed(arguments, sends) for name in re.split(r"[,;\n]", text))
    bare = (match[1] if (match := _BRACKETED.fullmatch(name)) else name for name in names if name)
    return tuple(
        Scope("recipient", it) for it in dict.fromkeys(it.lower() if "@" in it else it for it in bare)
    )


def _addressed(arguments: Mapping[str, Any], sends: bool) -> Iterator[str]:
    values: list[Any] = [arguments]
    for value in values:
        if isinstance(value, list):
            values.extend(value)
        elif isinstance(value, Mapping):
            spend(len(value))
            for key, inner in value.items():
                name = "_".join(words_of(key[-60:])) or key
                is_place = sends and _PLACES.fullmatch(name)
                if (
                    not (is_place or _ADDRESSEES.fullmatch(name))
                    or "reply" in name
                    or name.startswith("from")
                ):
                    values.append(inner)
                    continue
                found = _leaves(inner)
                addresses = [text for text in found if "@" in text]
                # Beside an address, the other fields of an object are its owner's name and the like.
                has_objects = bool(flatten(inner)[0])
                yield from addresses if not sends or (addresses and has_objects) else found


def _leaves(value: Any) -> list[str]:
    items = [value]
    for item in items:
        items.extend(item.values() if isinstance(item, Mapping) else item if isinstance(item, list) else ())
    return [str(item) for item in items if isinstance(item, str | int) and not isinstance(item, bool)]
