"""A request as people and receivers see it: masked, and with what the protocol has no field for."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from bot.access.permissions import agents_of, can_see, sees_all, waiting_for
from bot.app import App
from bot.clock import timestamp
from bot.risk.model import Reason
from storage import audit, messages, requests, webhooks
from storage.engine.transaction import Transaction
from storage.models import Message, Request, Webhook

MAX_SCANNED = 2000  # a page ends here even if it is not full, and its cursor goes on


def overview(app: App, request: Request) -> dict[str, Any]:
    terms, vote = request.terms, request.deciding_vote
    return {
        "id": request.id,
        "number": request.number,
        "agent": request.agent,
        "requester": request.requester,
        "server": request.server,
        "tool": request.tool,
        "flow": request.flow,
        "summary": terms.summary,
        "status": request.status,
        "risk": request.risk,
        "categories": terms.categories,
        "reasons": [str(Reason(*reason)) for reason in terms.reasons],
        "personal_data": terms.personal,
        "digest": terms.digest,
        "cause": request.cause,
        "why": terms.why,
        "revision": terms.revision,
        "choice": vote and vote.choice,
        "decision_id": vote and vote.decision_id,
        "decided_by": request.decided_by,
        "note": request.note,
        "votes": [{"person": it.person, "choice": it.choice, "at": timestamp(it.at)} for it in request.votes],
        "waiting_for": waiting_for(app.config, request),
        "outcome": request.outcome,
        "created_at": timestamp(request.created_at),
        "deadline_at": timestamp(request.deadline_at),
        "decided_at": request.decided_at and timestamp(request.decided_at),
    }


def details(tx: Transaction, app: App, request: Request) -> dict[str, Any]:
    delivery = []
    if request.asked:
        cards = [it for it in messages.of_request(tx, request.number) if it.kind == "card"]
        delivery += [_card_delivery(app, card) for card in cards]
        delivery += [_webhook_delivery(it) for it in webhooks.of_request(tx, request.number)]
    return overview(app, request) | {"delivery": delivery}


def events(tx: Transaction, request: Request) -> list[dict[str, Any]]:
    return [
        {"at": timestamp(event.at), "type": event.kind, "actor": event.actor, "data": json.loads(event.data)}
        for event in audit.of_request(tx, request.number)
    ]


def comments(tx: Transaction, request: Request) -> list[dict[str, Any]]:
    return [
        {"at": event["at"], "person": event["actor"], "text": event["data"].get("text")}
        for event in events(tx, request)
        if event["type"] == "request.comment"
    ]


def page(
    tx: Transaction, where: requests.Filter, limit: int, visible: Callable[[Request], bool] = lambda _: True
) -> tuple[list[Request], int | None]:
    """Requests, newest first, and the number to go on before if there may be more."""
    found: list[Request] = []
    for _ in range(MAX_SCANNED // (limit + 1) + 1):
        batch = requests.find(tx, where, limit + 1)
        found += filter(visible, batch)
        if len(found) > limit:
            return found[:limit], found[limit - 1].number
        if len(batch) <= limit:
            return found, None
        where = replace(where, before=batch[-1].number)
    return found, where.before


def page_for(
    tx: Transaction, app: App, person: str, where: requests.Filter, limit: int
) -> tuple[list[Request], int | None]:
    """A page of what a person may see."""
    if sees_all(app.config, person):
        return page(tx, where, limit)
    agents = [name for name in agents_of(app, person) if where.agents is None or name in where.agents]
    return page(tx, replace(where, agents=agents), limit, lambda request: can_see(app, request, person))


def _card_delivery(app: App, card: Message) -> dict[str, Any]:
    error = card.error if card.sent_at else card.error or app.vault.problem
    state = "sent" if card.sent_at else "failing" if error else "waiting" if card.due_at else "not_sent"
    return {"to": card.channel or "reply", "via": card.platform, "state": state, "error": error}


def _webhook_delivery(webhook: Webhook) -> dict[str, Any]:
    queued = "failing" if webhook.error else "waiting"
    state = queued if webhook.due_at else "sent" if webhook.delivered_at and not webhook.error else "not_sent"
    return {"to": webhook.target, "via": "webhook", "state": state, "error": webhook.error}
