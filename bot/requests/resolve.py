"""The one way in which a pending request ends."""

from typing import Any

from bot.app import SERVER, App
from bot.requests import limits, outbox
from storage import audit, kv, messages, requests, stats
from storage.engine.transaction import Transaction
from storage.models import Request, Status

TRIAL = "nodgate:trial"  # the instance of a test card, which no agent asked for


def resolve(
    tx: Transaction,
    app: App,
    request: Request,
    status: Status,
    cause: str,
    *,
    by: str | None = None,
    note: str | None = None,
    tapped: str | None = None,
    **also: Any,
) -> None:
    now = max(tx.now, request.created_at)  # replicas' clocks differ
    flow = app.config.flows.get(request.flow or "")
    runs_flow = status == "approved" and flow and flow.webhook
    if runs_flow:
        also["consumed_at"] = now
    ending = {"status": status, "cause": cause, "decided_at": now, "decided_by": by, "note": note}
    requests.change(tx, request, **ending, next_at=None, **also)
    kv.add(tx, limits.pending_key(request.agent), -1)
    vote = request.deciding_vote
    actor = by or (request.agent if status == "cancelled" else SERVER)
    audit.record(
        tx, f"request.{status}", actor, request.number, cause=cause, choice=vote and vote.choice, note=note
    )
    tx.signal("request", request.id)
    outbox.refresh_cards(tx, request, tapped)
    if runs_flow:
        outbox.enqueue_webhook(tx, request, f"flow:{request.flow}")
    record_ending(tx, app, request)


def record_ending(tx: Transaction, app: App, request: Request) -> None:
    """What follows every ending, also one that came at once."""
    if request.instance == TRIAL:
        return
    stats.count(tx, request)
    agent = app.config.agents.get(request.agent)
    if request.asked and agent and agent.webhook:
        outbox.enqueue_webhook(tx, request, f"agent:{request.agent}")
    if request.instance and kv.get(tx, f"receiver:{request.instance}"):
        outbox.enqueue_webhook(tx, request, f"instance:{request.instance}")


def expire_if_late(tx: Transaction, app: App, request: Request) -> None:
    """Every change to a request starts here, so a late timer lets nothing through."""
    if request.status == "pending" and tx.now >= request.deadline_at:
        resolve(tx, app, request, "expired", "timeout", note=_why_unanswered(tx, app, request))


def cancel_if_pending(
    tx: Transaction, app: App, request: Request, cause: str, note: str | None = None
) -> None:
    """One that is past its deadline expires instead."""
    expire_if_late(tx, app, request)
    if request.status == "pending":
        resolve(tx, app, request, "cancelled", cause, note=note)


def _why_unanswered(tx: Transaction, app: App, request: Request) -> str:
    cards = [message for message in messages.of_request(tx, request.number) if message.kind == "card"]
    if not cards or any(card.sent_at for card in cards):
        return "Nobody answered in time."
    causes = dict.fromkeys(
        card.error or app.vault.problem or "It was still waiting to be sent." for card in cards
    )
    return f"The card never arrived. {' '.join(causes)}"
