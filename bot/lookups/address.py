"""A look-up's address, from an agent's parameters. No value can change the host or the path."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any
from urllib.parse import quote, urlsplit

from yarl import URL

from bot.config.model import PLACEHOLDER, Field, Lookup, ValueType
from bot.errors import invalid
from bot.flows import forms
from bot.requests.summary import as_text

# Escaping is not enough, since some servers and proxies decode a path before they split it, or do so twice.
_LEAVES_ITS_SEGMENT = re.compile(r"[/\\%\x00-\x1f\x7f]|\.\.|^[.\s]*$")


def address_of(lookup: Lookup, given: Mapping[str, Sequence[str]]) -> URL:
    """`given` is a query string's values, by name."""
    typed = {name: _typed(lookup.params.get(name, Field()), texts) for name, texts in given.items()}
    values = forms.filled(lookup.name, lookup.params, typed)
    declared = urlsplit(lookup.url)
    # The split leaves the fixed parts at even places, and the parameters' names between them.
    parts = PLACEHOLDER.split(declared.path)
    path = "".join(
        _segment(part, values[part]) if place % 2 else quote(part, safe="/%:@!$&'()*+,;=")
        for place, part in enumerate(parts)
    )
    query = [
        (name, as_text(item))
        for name, value in values.items()
        if name not in parts[1::2]
        for item in (value if isinstance(value, list) else [value])
    ]
    return URL(lookup.url).with_path(path or "/", encoded=True, keep_query=True).extend_query(query)


def _segment(name: str, value: Any) -> str:
    if _LEAVES_ITS_SEGMENT.search(unicodedata.normalize("NFKC", as_text(value))):
        problem = f"`{name}` goes in a path, so it may hold no slash, backslash, % or `..`, nor be a dot."
        raise invalid(problem, "invalid_field")
    return quote(as_text(value), safe="")


def _typed(field: Field, texts: Sequence[str]) -> Any:
    """What is not of the field's type stays text, or a list, for the form's check to refuse."""
    items = [_value(field.value_type, text) for text in texts]
    return items if field.is_list or len(items) > 1 else items[0]


def _value(kind: ValueType, text: str) -> Any:
    if kind == "boolean":
        return {"true": True, "false": False}.get(text, text)
    if kind != "string" and re.fullmatch(r"-?[0-9]{1,40}(\.[0-9]{1,40})?", text):
        return Decimal(text) if "." in text else int(text)
    return text
