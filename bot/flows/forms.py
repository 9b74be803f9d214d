"""A flow's form: what an agent is told of it, and the check of what it fills in. Look-ups use it too."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import re2
from msgspec import Struct

from bot.config.model import Field, FieldType, Flow, RiskName, ValueType
from bot.config.quorums import size
from bot.errors import invalid
from bot.requests.summary import as_text, shorten

TYPES: dict[ValueType, tuple[type, ...]] = {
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
    label: str | None = None
    items: ValueType | None = None  # in a list


class Form(Struct):
    """All that an agent learns of a flow. Its webhook is no part of that."""

    name: str
    title: str
    description: str | None
    risk: RiskName
    approvers: tuple[str, ...]
    quorum: int
    fields: dict[str, FormField]


def described(fields: Mapping[str, Field]) -> dict[str, FormField]:
    return {
        name: FormField(
            it.type,
            it.required,
            it.description,
            it.enum,
            it.pattern,
            it.label,
            it.items if it.is_list else None,
        )
        for name, it in fields.items()
    }


def form_of(flow: Flow) -> Form:
    fields = described(flow.fields)
    return Form(flow.name, flow.title, flow.description, flow.risk, flow.approvers, size(flow.quorum), fields)


def filled(form: str, fields: Mapping[str, Field], given: Mapping[str, Any]) -> dict[str, Any]:
    """The values in the form's order. Null counts as left out. No error repeats a value."""
    if undeclared := [name for name in given if name not in fields]:
        named = ", ".join(f"`{shorten(name, 64)}`" for name in undeclared[:5])
        allowed = ", ".join(fields) or "none"
        raise invalid(f"{form} does not declare {named}. Its fields are: {allowed}.", "undeclared_field")
    values = {name: given[name] for name in fields if given.get(name) is not None}
    missing = [name for name, it in fields.items() if it.required and _is_blank(values.get(name, ""))]
    if missing:
        raise invalid(f"{form} needs a value for: {', '.join(missing)}.", "missing_field")
    problems = [
        f"`{name}` must {rule}." for name, it in values.items() if (rule := _broken(fields[name], it))
    ]
    if problems:
        raise invalid(" ".join(problems), "invalid_field")
    return values


def _is_blank(value: Any) -> bool:
    return all(map(_is_blank, value)) if isinstance(value, list) else not str(value).strip()


def _broken(field: Field, value: Any) -> str | None:
    if not field.is_list:
        return _broken_by_one(field, value)
    if not isinstance(value, list):
        return "be a JSON list"
    rules = (_broken_by_one(field, item) for item in value)
    return next((f"have item {number} {rule}" for number, rule in enumerate(rules, 1) if rule), None)


def _broken_by_one(field: Field, value: Any) -> str | None:
    if type(value) not in TYPES[field.value_type]:
        return f"be a JSON {field.value_type}"
    if field.enum is not None and value not in field.enum:
        return f"be one of: {', '.join(map(as_text, field.enum))}"
    if field.pattern and not re2.fullmatch(field.pattern, value):
        return f"match the pattern {field.pattern}"
    return None
