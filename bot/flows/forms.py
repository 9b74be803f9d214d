"""A flow's form: what an agent is told of it, and the check of what it fills in."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import re2
from msgspec import Struct

from bot.config.model import Field, FieldType, Flow, RiskName
from bot.errors import invalid
from bot.requests.summary import as_text, shorten

TYPES: dict[FieldType, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, Decimal),
    "boolean": (bool,),
}


class FormField(Struct, omit_defaults=True):
    type: FieldType
    required: bool
    description: str | None = None
    enum: tuple[Any, ...] | None = None
    pattern: str | None = None


class Form(Struct):
    """All that an agent learns of a flow. Its webhook is no part of that."""

    name: str
    title: str
    description: str | None
    risk: RiskName
    approvers: tuple[str, ...]
    quorum: int
    fields: dict[str, FormField]


def form_of(flow: Flow) -> Form:
    fields = {
        name: FormField(it.type, it.required, it.description, it.enum, it.pattern)
        for name, it in flow.fields.items()
    }
    return Form(flow.name, flow.title, flow.description, flow.risk, flow.approvers, flow.quorum, fields)


def filled(flow: Flow, given: Mapping[str, Any]) -> dict[str, Any]:
    """The values in the form's order. Null counts as left out. No error repeats a value."""
    if undeclared := [name for name in given if name not in flow.fields]:
        named = ", ".join(f"`{shorten(name, 64)}`" for name in undeclared[:5])
        allowed = ", ".join(flow.fields) or "none"
        raise invalid(f"{flow.name} does not declare {named}. Its fields are: {allowed}.", "undeclared_field")
    values = {name: given[name] for name in flow.fields if given.get(name) is not None}
    missing = [
        name for name, it in flow.fields.items() if it.required and not str(values.get(name, "")).strip()
    ]
    if missing:
        raise invalid(f"{flow.name} needs a value for: {', '.join(missing)}.", "missing_field")
    problems = [
        f"`{name}` must {rule}." for name, it in values.items() if (rule := _broken(flow.fields[name], it))
    ]
    if problems:
        raise invalid(" ".join(problems), "invalid_field")
    return values


def _broken(field: Field, value: Any) -> str | None:
    if type(value) not in TYPES[field.type]:
        return f"be a JSON {field.type}"
    if field.enum is not None and value not in field.enum:
        return f"be one of: {', '.join(map(as_text, field.enum))}"
    if field.pattern and not re2.fullmatch(field.pattern, value):
        return f"match the pattern {field.pattern}"
    return None
