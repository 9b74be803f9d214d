"""Taking in a request: one transaction holds its verdict, its record and the cards that it is owed."""

from typing import NamedTuple

from msgspec.structs import replace

from bot import exact_json
from bot.app import App
from bot.config.model import DAY, Flow
from bot.errors import ClientError, invalid
from bot.instances import registry
from bot.large_calls import LARGE
from bot.overrides import state
from bot.policy import decide
from bot.requests import limits, outbox
from bot.requests.draft import Draft, prepare
from bot.requests.redaction import original_text
from bot.requests.resolve import record_ending, resolve
from bot.requests.timers import next_time
from storage import audit, kv, requests
from storage.engine.transaction import Transaction
from storage.errors import Unavailable
from storage.models import Request, Token

NUMBER = "requests"
MAX_WAITING = 2000  # of one agent; twice as many in all


class Receipt(NamedTuple):
    request: Request
    text: str  # the submission, to be echoed
    new: bool


async def submit(
    app: App, token: Token, content: bytes, key: str | None, flow: Flow | None = None
) -> Receipt:
    if app.submitting[token.subject] >= MAX_WAITING or app.submitting.total() >= 2 * MAX_WAITING:
        raise Unavailable("The server has more requests than it can store. Try again in a moment.")
    if len(content) <= LARGE:
        draft = prepare(app, token, content, key, flow)
    else:
        draft = await app.large_calls.judge(
            token.subject, len(content), lambda: prepare(app, token, content, key, flow)
        )
    request = draft.request
    wanted = [NUMBER, audit.HEAD, limits.pending_key(request.agent), *state.keys(request, draft.digests)]
    if draft.replay_key:
        wanted.append(draft.replay_key)
    app.submitting[request.agent] += 1
    try:
        return await app.db.write(lambda tx: _admit(tx, app, draft), marks=wanted, bulk=True)
    finally:
        app.submitting[request.agent] -= 1


def _admit(tx: Transaction, app: App, draft: Draft) -> Receipt:
    registry.refuse_if_deleted(tx, draft.request.instance)
    if draft.replay_key and (first := kv.get(tx, draft.replay_key)):
        return _replay(tx, app, draft, int(first.number))
    agent = draft.agent
    old = _superseded(tx, draft)
    found = state.read(tx, app, agent, draft.request, draft.evaluation.approvers, digests=draft.digests)
    verdict = decide(draft.evaluation, agent, found)
    asks = verdict.action == "ask"
    replaces = asks and old is not None and old.status == "pending"
    if asks:
        limits.admit(tx, agent, draft.request, replaces=replaces)
    state.count_turn(tx, agent, draft.request)

    if old and replaces:
        resolve(tx, app, old, "cancelled", "superseded", note="A revision took its place.")
    coverable = asks and not verdict.firm and draft.evaluation.quorum == 1 and found.mode != "manual"
    terms = draft.request.terms
    request = replace(
        draft.request,
        number=kv.add(tx, NUMBER),
        asked=asks,
        posted=asks and bool(terms.channels),
        created_at=tx.now,
        deadline_at=tx.now + draft.wait,
        cause=verdict.cause,
        terms=replace(
            terms,
            why=verdict.why,
            supersedes=old.number if old else None,
            coverable=coverable,
            grants_on_approve=coverable and terms.grants_on_approve,
        ),
    )
    if asks:
        request.next_at = next_time(agent, request)
    else:
        request.decided_at = tx.now
        request.status, request.note = (
            ("approved", None) if verdict.action == "allow" else ("denied", verdict.why)
        )
    requests.add(tx, request, draft.redacted.text, draft.sealed)
    record_opening(tx, request, verdict.action, agent.name)
    if asks:
        outbox.post_cards(tx, app.config, request, terms.channels)
        tx.signal("asked")
    else:
        record_ending(tx, app, request)
    if draft.replay_key:
        kv.put(tx, draft.replay_key, request.number, until=request.deadline_at + 7 * DAY)
    return Receipt(request, draft.redacted.original, new=True)


def _replay(tx: Transaction, app: App, draft: Draft, number: int) -> Receipt:
    request = requests.get(tx, number)
    assert request
    text = original_text(tx, app, request)
    if text != draft.redacted.original and exact_json.canonical(
        exact_json.parse(text)
    ) != exact_json.canonical(draft.body):
        raise ClientError(
            "conflict", "idempotency_conflict", "This Idempotency-Key was used with another body."
        )
    return Receipt(request, text, new=False)


def _superseded(tx: Transaction, draft: Draft) -> Request | None:
    if draft.supersedes is None:
        return None
    old = requests.get(tx, draft.supersedes)
    if old is None or (old.agent, old.instance) != (draft.request.agent, draft.request.instance) or old.flow:
        raise invalid("`context.supersedes` must be the id of one of this agent's own requests.")
    return old


def record_opening(tx: Transaction, request: Request, action: str, actor: str) -> None:
    audit.record(
        tx,
        {"allow": "request.allowed", "ask": "request.asked", "deny": "request.refused"}[action],
        actor,
        request.number,
        id=request.id,
        server=request.server,
        tool=request.tool,
        digest=request.terms.digest,
        risk=request.risk,
        cause=request.cause,
        revision=request.terms.revision,
        token=request.token,
    )
