"""What an agent does with its own request: cancel it, spend its approval, report how the call went."""

import hashlib

from bot.access.permissions import owns
from bot.app import App
from bot.errors import ClientError, already_terminal, no_such_request
from bot.requests import outbox
from bot.requests.resolve import cancel_if_pending
from bot.requests.voting import note_of
from bot.risk import personal
from storage import audit, overrides, requests
from storage.engine.transaction import Transaction
from storage.models import Request, Token


def own_request(tx: Transaction, token: Token, request_id: str) -> Request:
    request = requests.get(tx, request_id)
    if request is None or not owns(token, request):
        raise no_such_request()
    return request


def cancel(tx: Transaction, app: App, request: Request) -> Request | ClientError:
    cancel_if_pending(tx, app, request, "agent")
    return request if request.status == "cancelled" else already_terminal(request)


def consume(tx: Transaction, request: Request, key: str | None) -> Request:
    key = key and hashlib.sha256(key.encode()).hexdigest()  # it is the agent's text, and might be a secret
    if request.status != "approved":
        raise ClientError("conflict", "not_approved", f"The request is {request.status}, not approved.")
    if request.consumed_at is not None:
        if key and key == request.consume_key:
            return request
        raise ClientError("conflict", "already_consumed", "The approval has already been spent.")
    pauses = (it for it in overrides.of_agent(tx, request.agent) if it.kind == "pause")
    if any(pause.created_at >= (request.decided_at or 0) for pause in pauses):
        raise ClientError("conflict", "agent_paused", "A person has paused this agent since the approval.")
    if tx.now >= request.expires_at:
        raise ClientError("conflict", "approval_expired", "The approval was not spent in time. Ask again.")
    requests.change(tx, request, consumed_at=max(tx.now, request.decided_at or 0), consume_key=key)
    audit.record(tx, "request.consumed", request.agent, request.number)
    mark_told(tx, request)
    return request


def report(tx: Transaction, request: Request, outcome: str, note: str | None) -> Request:
    if request.consumed_at is None:
        raise ClientError("conflict", "not_consumed", "Spend the approval before reporting an outcome.")
    if request.outcome is not None:
        if (request.outcome, request.outcome_note) == (outcome, note):
            return request
        raise ClientError("conflict", "outcome_conflict", "Another outcome has already been reported.")
    requests.change(
        tx, request, outcome=outcome, outcome_note=note, outcome_at=max(tx.now, request.consumed_at)
    )
    audit.record(tx, f"request.{outcome}", request.agent, request.number, note=note)
    outbox.refresh_cards(tx, request)
    return request


def redacted_note(app: App, agent: str, text: str | None) -> str | None:
    if text:
        app.check_masking()
    return note_of(app, personal.scan(text)[0] if app.config.agents[agent].scan.pii else text)


def is_untold(request: Request) -> bool:
    """Whether a person has answered on a card that does not yet say that the agent knows."""
    return bool(request.decided_by and request.posted and request.told_at is None)


def mark_told(tx: Transaction, request: Request) -> None:
    if is_untold(request):
        requests.change(tx, request, told_at=tx.now)
        outbox.refresh_cards(tx, request)
