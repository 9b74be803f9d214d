"""A request as the API and webhooks show it to people: masked, with what the protocol has no field for."""

import json
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field
from msgspec.structs import asdict

from bot.access.quorum import waiting_for
from bot.app import App
from bot.clock import timestamp
from bot.config.model import RiskName
from bot.overrides.offers import OfferId
from bot.requests.kinds.question import answer_of
from bot.risk.model import Category, Reason
from storage import audit, messages, webhooks
from storage.engine.transaction import Transaction
from storage.models import AnyStatus, Message, Request, Webhook

Timestamp = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]
Id = Annotated[str, Meta(extra_json_schema={"format": "uuid"})]
Result = Literal["succeeded", "failed"]


class Shape(Struct, forbid_unknown_fields=True):
    """An answer is built from its shape, and so is its schema in the OpenAPI document."""


class Vote(Shape):
    person: str
    choice: str
    at: Timestamp
    deputy_for: str | UnsetType = field(default=UNSET, name="for")


class Overview(Shape):
    """A request as people see it, with its secrets masked."""

    id: Id
    number: int
    kind: str
    agent: str
    requester: str | None
    server: str | None
    tool: str
    flow: str | None
    summary: str
    status: AnyStatus
    risk: RiskName
    categories: tuple[Category, ...]
    reasons: list[str]
    personal_data: tuple[str, ...]
    digest: str
    cause: str
    why: str
    revision: str
    choice: str | None
    answer: str | list[str] | None
    decision_id: str | None
    decided_by: str | None
    note: str | None
    votes: list[Vote]
    waiting_for: list[str]
    outcome: Result | None
    created_at: Timestamp
    deadline_at: Timestamp
    decided_at: Timestamp | None


class DeliveryState(Shape):
    to: str
    via: str
    state: Literal["waiting", "failing", "sent", "not_sent"]
    error: str | None


class AuditEvent(Shape):
    at: Timestamp
    type: str
    actor: str
    data: dict[str, Any]


class Comment(Shape):
    at: Timestamp
    person: str
    text: str | None


class Offer(Shape):
    id: OfferId
    label: str


class Details(Overview):
    delivery: list[DeliveryState]
    offers: list[Offer] | UnsetType = UNSET
    events: list[AuditEvent] | UnsetType = UNSET
    messages: list[Comment] | UnsetType = UNSET


def overview(app: App, request: Request) -> Overview:
    terms, vote = request.terms, request.deciding_vote
    stored: Any = request  # its text columns hold only the values that the shape allows
    return Overview(
        id=request.id,
        number=request.number,
        kind=request.kind,
        agent=request.agent,
        requester=request.requester,
        server=request.server,
        tool=request.tool,
        flow=request.flow,
        summary=terms.summary,
        status=request.status,
        risk=stored.risk,
        categories=stored.terms.categories,
        reasons=[str(Reason(*reason)) for reason in terms.reasons],
        personal_data=terms.personal,
        digest=terms.digest,
        cause=request.cause,
        why=terms.why,
        revision=terms.revision,
        choice=vote.choice if vote else None,
        answer=answer_of(request, [it.label for it in terms.choices]),
        decision_id=vote.decision_id if vote else None,
        decided_by=request.decided_by,
        note=request.note,
        votes=[Vote(it.person, it.choice, timestamp(it.at), it.counted_for or UNSET) for it in request.votes],
        waiting_for=waiting_for(app, request),
        outcome=stored.outcome,
        created_at=timestamp(request.created_at),
        deadline_at=timestamp(request.deadline_at),
        decided_at=timestamp(request.decided_at) if request.decided_at else None,
    )


def details(tx: Transaction, app: App, request: Request) -> Details:
    delivery = []
    if request.asked:
        delivery += [_card_delivery(app, card) for card in messages.cards_of(tx, request.number)]
        delivery += [_webhook_delivery(it) for it in webhooks.of_request(tx, request.number)]
    return Details(**asdict(overview(app, request)), delivery=delivery)


def events(tx: Transaction, request: Request) -> list[AuditEvent]:
    found = audit.of_request(tx, request.number)
    return [AuditEvent(timestamp(it.at), it.kind, it.actor, json.loads(it.data)) for it in found]


def comments(tx: Transaction, request: Request) -> list[Comment]:
    found = (it for it in events(tx, request) if it.type == "request.comment")
    return [Comment(it.at, it.actor, it.data.get("text")) for it in found]


def _card_delivery(app: App, card: Message) -> DeliveryState:
    to = card.channel or card.data.get("deputy", "reply")
    error = card.error if card.sent_at else card.error or app.vault.problem
    if card.sent_at:
        return DeliveryState(to, card.platform, "sent", error)
    return DeliveryState(
        to, card.platform, "failing" if error else "waiting" if card.due_at else "not_sent", error
    )


def _webhook_delivery(webhook: Webhook) -> DeliveryState:
    error = webhook.error
    if webhook.due_at:
        return DeliveryState(webhook.target, "webhook", "failing" if error else "waiting", error)
    return DeliveryState(
        webhook.target, "webhook", "sent" if webhook.delivered_at and not error else "not_sent", error
    )
