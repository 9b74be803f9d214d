"""The body of a request: what is allowed in it, and what we read from it."""

import re
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from bot.durations import seconds_in
from bot.errors import invalid
from bot.risk.model import Call, Category
from storage.models import Choice

T = TypeVar("T")

Name = Annotated[str, Meta(min_length=1, max_length=256)]
Duration = Annotated[str, Meta(pattern=r"^[1-9][0-9]{0,17}[smh]\Z")]

MAX_CHOICES = 8
APPROVING = {"approve", "approved", "accept", "accepted", "allow", "allowed", "confirm", "confirmed", "yes"}
REFUSING = {"deny", "denied", "reject", "rejected", "decline", "declined", "cancel", "cancelled", "no"}
APPROVING |= {"同意", "批准", "通过", "允许", "确认", "是"}
REFUSING |= {"拒绝", "驳回", "不同意", "取消", "否"}


class DeclaredChoice(Struct, forbid_unknown_fields=True):
    id: Annotated[str, Meta(min_length=1, max_length=64)]
    approves: bool
    label: Annotated[str, Meta(min_length=1, max_length=200)] | None = None


class Context(Struct):
    """The keys that we read, all the agent's own claims. Others are kept and echoed."""

    session_id: Annotated[str, Meta(max_length=512)] | int | None = None
    turn_id: Annotated[str, Meta(max_length=512)] | int | None = None
    cwd: Annotated[str, Meta(max_length=4096)] | None = None
    unattended: bool | None = None
    path: Annotated[list[Name], Meta(max_length=64)] | None = None
    elevated: bool | None = None
    risk: Literal["low", "medium", "high"] | None = None
    categories: list[Category] | None = None
    ask: bool | None = None
    choices: Annotated[list[DeclaredChoice | Name], Meta(max_length=MAX_CHOICES)] | None = None
    supersedes: Name | None = None
    prompt: bool | None = None  # the runtime's own settings ask before this call
    desk: Literal["present", "away"] | None = None  # a terminal can show the request too
    heartbeat: bool | None = None  # the agent keeps polling, so silence means that it has gone
    call_id: Name | int | None = None
    approved_as: Name | None = None


class Submission(Struct, forbid_unknown_fields=True):
    tool: Name
    arguments: dict[str, Any]
    timeout: Duration | UnsetType = UNSET  # not null, since the answer would then name it twice
    server: Name | None = None
    agent_reasoning: str | None = None
    context: Context | None = None

    @property
    def seconds(self) -> float | None:
        return seconds_in(self.timeout) if self.timeout else None


HINTS = {
    "`timeout`$": 'Write it like "90s", "5m" or "2h".',
    "`context.risk`$": "It is low, medium or high.",
    "`context.categories": f"The categories are: {', '.join(get_args(Category))}.",
    f"unknown field `({'|'.join(Context.__struct_fields__)})`$": "That belongs in `context`.",
}


def shaped(body: dict[str, Any], shape: type[T]) -> T:
    try:
        return msgspec.convert(body, shape)
    except msgspec.ValidationError as error:
        problem = re.sub(r" matching regex '.*'", " in another form", str(error)).replace("`$.", "`")[:300]
        hint = next((f" {hint}" for sign, hint in HINTS.items() if re.search(sign, problem)), "")
        raise invalid(f"{problem}.{hint}") from None


def call_of(body: dict[str, Any]) -> Call:
    return Call(body["tool"], body["arguments"], body.get("server"), body.get("context") or {})


def choices_of(context: Context) -> tuple[Choice, ...]:
    choices = tuple(map(_choice, context.choices or ()))
    if len({choice.id for choice in choices}) < len(choices):
        raise invalid("Each of `context.choices` needs an id of its own.")
    if choices and not any(choice.approves for choice in choices):
        raise invalid("One of `context.choices` must approve.")
    return choices


def _choice(declared: DeclaredChoice | str) -> Choice:
    if isinstance(declared, DeclaredChoice):
        if declared.id in ("approve", "deny"):
            raise invalid("The ids `approve` and `deny` are reserved. Give the choice another.")
        return Choice(declared.id, declared.label or declared.id, declared.approves)
    if declared.lower() not in APPROVING | REFUSING:
        raise invalid(
            f"It is not clear whether the choice `{declared}` approves. "
            'Write it as {"id": ..., "label": ..., "approves": true or false}.'
        )
    return Choice(declared, declared.capitalize(), declared.lower() in APPROVING)
