"""What an agent does with its own request: cancel it, consume its approval, report how the call went."""

from bot.access import tokens
from bot.access.visibility import is_from_agent_of, owns
from bot.app import App
from bot.errors import ClientError, already_terminal, no_such_request
from bot.overrides import state
from bot.requests import outbox, recheck
from bot.requests.kinds import QUESTION
from bot.requests.redaction import masked_for
from bot.requests.resolve import cancel_if_pending
from bot.requests.voting import note_of
from storage import audit, requests
from storage.engine.transaction import Transaction
from storage.models import Request, Token


def own_request(
    tx: Transaction, app: App, token: Token, request_id: str, *, to_cancel: bool = False
) -> Request:
    """Every action of an agent starts here, which checks its token."""
    tokens.check(tx, app, token)
    request = requests.get(tx, request_id)
    if request is None or not is_from_agent_of(token, request):
        raise no_such_request()
    if to_cancel and request.flow and token.person != request.requester:
        raise ClientError("authorization", "not_submitter", "Only whoever submitted a run may withdraw it.")
    if not owns(token, request):
        raise no_such_request()
    return request


def cancel(
    tx: Transaction, app: App, token: Token, request_id: str, *, is_question: bool = False
) -> Request | ClientError:
    request = own_request(tx, app, token, request_id, to_cancel=True)
    if is_question != (request.kind == QUESTION.name):
        raise no_such_request()
    cancel_if_pending(tx, app, request, "agent")
    return request if request.status == "cancelled" else already_terminal(request)


def consume(tx: Transaction, app: App, request: Request, key: str | None) -> Request:
    key = key and tokens.hash_of(key)  # it is the agent's text, and might be a secret
    if request.status != "approved":
        raise ClientError("conflict", "not_approved", f"The request is {request.status}, not approved.")
    if request.consumed_at is not None:
        if key and key == request.consume_key:
            return request
        raise ClientError("conflict", "already_consumed", "The approval has already been spent.")
    if state.is_paused_since_approval(tx, request):
        raise ClientError("conflict", "agent_paused", "A person has paused this agent since the approval.")
    if tx.now >= request.expires_at:
        raise ClientError("conflict", "approval_expired", "The approval was not spent in time. Ask again.")
    if objection := recheck.objection_to_spending(tx, app, request):
        raise ClientError(
            "conflict", "policy_changed", f"The policy has changed since the approval. {objection}"
        )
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


def redacted_note(app: App, token: Token, text: str | None) -> str | None:
    return note_of(app, masked_for(app, token, text)) if text else None


def is_untold(request: Request) -> bool:
    """Whether a person has decided, and the card does not yet say that the agent was told."""
    return bool(request.decided_by and request.posted and request.told_at is None)


def mark_told(tx: Transaction, request: Request) -> None:
    if is_untold(request):
        requests.change(tx, request, told_at=tx.now)
        outbox.refresh_cards(tx, request)
