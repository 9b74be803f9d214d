"""The test card. It is a real request, but no agent made it, so no policy, limit or webhook applies."""

from msgspec.structs import replace

from bot import exact_json
from bot.app import SERVER, App
from bot.requests import limits, outbox
from bot.requests.draft import prepare
from bot.requests.intake import NUMBER, record_opening
from bot.requests.resolve import TRIAL, cancel_if_pending
from storage import kv, requests
from storage.engine.transaction import Transaction
from storage.models import Request, Token

LASTS = 120


def post(tx: Transaction, app: App, agent: str, channel: str, person: str, question: str) -> Request:
    """Asks one person, in one chat."""
    body = exact_json.encode({"tool": "ask", "arguments": {"question": question}, "context": {"ask": True}})
    draft = prepare(app, Token(TRIAL, "", "agent", agent, None, TRIAL, tx.now), body, None, None)
    request = replace(
        draft.request,
        number=kv.add(tx, NUMBER),
        asked=True,
        unattended=False,
        created_at=tx.now,
        deadline_at=tx.now + LASTS,
        next_at=tx.now + LASTS,
        cause="asked",
        terms=replace(draft.request.terms, channels=(channel,), approvers=(person,), rule=None, quorum=1),
    )
    requests.add(tx, request, draft.redacted.text, draft.sealed)
    kv.add(tx, limits.pending_key(agent))
    record_opening(tx, request, "ask", SERVER)
    outbox.post_cards(tx, app.config, request, [channel])
    return request


def withdraw(tx: Transaction, app: App, number: int) -> None:
    if request := requests.get(tx, number):
        cancel_if_pending(tx, app, request, "agent")
