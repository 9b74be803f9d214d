"""The answers that handlers put together by hand, for the OpenAPI document. A test holds them to it."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from msgspec import UNSET, Struct, UnsetType

from bot.config.model import RiskName
from bot.errors import Kind
from bot.flows.runs import Caller
from bot.risk.model import Category
from storage.models import Status

Result = Literal["succeeded", "failed"]


class Shape(Struct, forbid_unknown_fields=True):
    pass


class Ending(Shape):
    status: Literal["approved", "denied", "expired", "cancelled"]
    decided_at: datetime
    note: str | UnsetType = UNSET
    expires_at: datetime | UnsetType = UNSET


class ReportedOutcome(Shape):
    status: Result
    reported_at: datetime
    note: str | UnsetType = UNSET


class Consumption(Shape):
    consumed_at: datetime
    outcome: ReportedOutcome | UnsetType = UNSET


class ApprovalRequest(Shape):
    """The submission, exactly as it was sent, and its state."""

    id: UUID
    tool: str
    arguments: dict[str, Any]
    timeout: str
    status: Status
    created_at: datetime
    deadline_at: datetime
    server: str | UnsetType | None = UNSET
    agent_reasoning: str | UnsetType | None = UNSET
    context: dict[str, Any] | UnsetType | None = UNSET
    decision: Ending | UnsetType = UNSET
    consumption: Consumption | UnsetType = UNSET


class Vote(Shape):
    person: str
    choice: str
    at: datetime


class Overview(Shape):
    """A request as people see it, with its secrets masked."""

    id: UUID
    number: int
    agent: str
    requester: str | None
    server: str | None
    tool: str
    flow: str | None
    summary: str
    status: Status
    risk: RiskName
    categories: list[Category]
    reasons: list[str]
    personal_data: list[str]
    digest: str
    cause: str
    why: str
    revision: str
    choice: str | None
    decision_id: str | None
    decided_by: str | None
    note: str | None
    votes: list[Vote]
    waiting_for: list[str]
    outcome: Result | None
    created_at: datetime
    deadline_at: datetime
    decided_at: datetime | None


class Page(Shape):
    items: list[Overview]
    next_cursor: str | None


class DeliveryState(Shape):
    to: str
    via: str
    state: Literal["waiting", "failing", "sent", "not_sent"]
    error: str | None


class AuditEvent(Shape):
    at: datetime
    type: str
    actor: str
    data: dict[str, Any]


class Comment(Shape):
    at: datetime
    person: str
    text: str | None


class Details(Overview):
    delivery: list[DeliveryState]
    events: list[AuditEvent] | UnsetType = UNSET
    messages: list[Comment] | UnsetType = UNSET


class Health(Shape):
    status: Literal["ok"]


class Error(Shape):
    type: Literal[Kind, "dependency", "internal"]
    code: str
    message: str
    request_id: UUID


class ErrorAnswer(Shape):
    error: Error
    caller: Caller | UnsetType = UNSET
