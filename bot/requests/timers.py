"""What time does to a pending request: reminders, escalations and expiry. Each fires once."""

from msgspec.structs import replace

from bot.access.permissions import steps_of
from bot.access.routing import routes
from bot.app import SERVER, App
from bot.config.model import Agent
from bot.requests import outbox
from bot.requests.resolve import expire_if_late
from storage import audit, messages, requests
from storage.engine.transaction import Transaction
from storage.models import Priority, Request

BATCH_SIZE = 100


def next_time(agent: Agent, request: Request) -> float:
    if request.terms.desk:
        return min(request.deadline_at, request.created_at + request.terms.desk)
    waits = [step.after for step in steps_of(agent, request)] + _reminders(agent, request)
    times = [request.created_at + wait for wait in waits]
    return min([request.deadline_at, *(time for time in times if time > (request.stepped_at or 0))])


def _reminders(agent: Agent, request: Request) -> list[float]:
    """Where the agent's escalations do not apply, each is only a reminder to those who do decide."""
    waits = [] if steps_of(agent, request) else [step.after for step in agent.escalate]
    return waits + ([agent.remind_after] if agent.remind_after else [])


def fire(tx: Transaction, app: App) -> bool:
    """Fires timers that are due. True while there may be more."""
    due = requests.due(tx, BATCH_SIZE)
    for request in due:
        expire_if_late(tx, app, request)
        if request.status == "pending":
            _step(tx, app, request)
    return len(due) == BATCH_SIZE


def _release_cards(tx: Transaction, app: App, agent: Agent, request: Request) -> None:
    """The terminal has had its head start."""
    requests.change(tx, request, terms=replace(request.terms, desk=0))
    requests.change(tx, request, next_at=next_time(agent, request))
    outbox.post_missing_cards(tx, app, request, request.terms.channels)


def _step(tx: Transaction, app: App, request: Request) -> None:
    agent = app.config.agents.get(request.agent)
    if agent is None:
        requests.change(tx, request, next_at=request.deadline_at)
        return
    if request.terms.desk:
        _release_cards(tx, app, agent, request)
        return
    since = request.stepped_at or 0
    steps = [step for step in steps_of(agent, request) if since < request.created_at + step.after <= tx.now]
    reminds = any(since < request.created_at + wait <= tx.now for wait in _reminders(agent, request))
    request.stepped_at = tx.now
    requests.change(tx, request, stepped_at=tx.now, next_at=next_time(agent, request))

    added = outbox.post_missing_cards(tx, app, request, [name for step in steps for name in step.channels])
    for step in steps:
        audit.record(
            tx, "request.escalated", SERVER, request.number, channels=step.channels, approvers=step.approvers
        )
    if reminds:
        audit.record(tx, "request.reminded", SERVER, request.number)
    # A step that brings the card to no new chat would go unnoticed without a reminder.
    if reminds or (steps and not added):
        shown_in = {card.channel for card in messages.cards_of(tx, request.number) if card.sent_at}
        for name in sorted(routes(app.config, agent) & shown_in):
            to = outbox.address_of(app.config.channels[name], agent.name)
            outbox.post(tx, to, "reminder", Priority.CARD, request)
    if steps:
        tx.signal("request", request.id)
