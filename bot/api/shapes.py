"""The shapes of the API's answers. Handlers build them, and the OpenAPI document describes them."""

from typing import Any, Literal

from msgspec import UNSET, UnsetType

from bot.errors import Kind
from bot.flows.runs import Caller
from bot.requests.serializers import Id, Overview, Result, Shape, Timestamp
from storage.models import Status


class Ending(Shape):
    status: Literal["approved", "denied", "expired", "cancelled"]
    decided_at: Timestamp
    note: str | UnsetType = UNSET
    expires_at: Timestamp | UnsetType = UNSET


class ReportedOutcome(Shape):
    status: Result
    reported_at: Timestamp
    note: str | UnsetType = UNSET


class Consumption(Shape):
    consumed_at: Timestamp
    outcome: ReportedOutcome | UnsetType = UNSET


class State(Shape, kw_only=True):
    id: Id
    status: Status
    timeout: str | UnsetType = UNSET  # here only when the submission names none
    created_at: Timestamp
    deadline_at: Timestamp
    decision: Ending | UnsetType = UNSET
    consumption: Consumption | UnsetType = UNSET


class ApprovalRequest(State, kw_only=True):
    """The submission, exactly as it was sent, and its state."""

    tool: str
    arguments: dict[str, Any]
    timeout: str
    server: str | UnsetType | None = UNSET
    agent_reasoning: str | UnsetType | None = UNSET
    context: dict[str, Any] | UnsetType | None = UNSET


class Page(Shape):
    items: list[Overview]
    next_cursor: str | None


class Health(Shape):
    status: Literal["ok"]


class Upstream(Shape):
    """What a look-up's outside system answered. `body` is null unless it was JSON."""

    status: int
    body: Any


class Error(Shape):
    type: Literal[Kind, "dependency", "internal"]
    code: str
    message: str
    request_id: Id
    upstream: Upstream | UnsetType = UNSET


class ErrorAnswer(Shape):
    error: Error
    caller: Caller | UnsetType = UNSET
