"""Posts the card that proves a new pairing."""

from msgspec.structs import replace

from bot import exact_json
from bot.app import SERVER, App
from bot.policy import Verdict
from bot.requests import intake
from bot.requests.draft import prepare
from bot.requests.kinds import TEST_CARD
from bot.requests.resolve import cancel_if_pending
from storage import requests
from storage.engine.transaction import Transaction
from storage.models import Request, Token

TIMEOUT = "2m"
INSTANCE = "nodgate:trial"  # no token has this instance, so no agent can reach the request


def post(tx: Transaction, app: App, agent: str, channel: str, person: str, question: str) -> Request:
    """Asks one person, in one chat."""
    body = {"tool": "ask", "arguments": {"question": question}, "timeout": TIMEOUT}
    token = Token(INSTANCE, "", "agent", agent, None, INSTANCE, tx.now)
    draft = prepare(app, token, exact_json.encode(body), None, TEST_CARD)
    draft.request.unattended = False
    terms = replace(draft.request.terms, channels=(channel,), approvers=(person,))
    return intake.store(tx, app, draft, Verdict("ask", "asked", "It is a test."), terms, SERVER)


def withdraw(tx: Transaction, app: App, number: int) -> None:
    if request := requests.get(tx, number):
        cancel_if_pending(tx, app, request, "agent")
