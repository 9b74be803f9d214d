"""A person's answer. Taps, replies, commands, the inbox and the API all come through here."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from bot.access.permissions import approvals_of, approvers_of, can_decide, can_grant, is_self_approval
from bot.app import App
from bot.errors import ClientError, already_terminal, invalid, no_such_request
from bot.exact_json import storable
from bot.overrides import changes, state
from bot.policy import covers
from bot.requests import limits, outbox
from bot.requests.resolve import expire_if_late, resolve
from bot.risk.model import Scope
from storage import audit, messages, requests
from storage.engine.transaction import Transaction
from storage.models import Choice, Request, Vote

MAX_NOTE_LENGTH = 4000


@dataclass(frozen=True, slots=True)
class Response:
    person: str
    choice: str  # approve, deny or a declared id
    via: str  # a platform, "inbox" or "api"
    note: str | None = None
    digest: str | None = None
    decision_id: str | None = None
    also_grant: Literal["grant", "approve_all"] | None = None
    chat: str | None = None  # where the person is; a wider approval also settles the cards that are there
    tapped: str | None = None  # that card's key


class VoteResult(NamedTuple):
    request: Request
    repeat: bool = False
    settled: int = 0  # other requests that a wider approval ended


async def respond(app: App, key: str | int, response: Response) -> VoteResult:
    """Counts a ballot on the request with this id or number, or raises a Refusal."""
    await check_groups(app, key, response.person)

    def unit(tx: Transaction) -> VoteResult | ClientError:
        request = requests.get(tx, key)
        return vote(tx, app, request, response) if request else no_such_request()

    return await app.db.write(unit, marks=[audit.HEAD], request=key)


async def check_groups(app: App, key: str | int, person: str) -> None:
    """Where a person's say depends on a platform's user group, asks the platform now."""
    config = app.config
    if any(group.accounts for group in config.groups.values()):
        request = await app.db.read_on_loop(lambda tx: requests.get(tx, key))
        if request and person not in (approvers := approvers_of(config, request).approvers):
            await app.membership.refresh(config, approvers)


def vote(tx: Transaction, app: App, request: Request, response: Response) -> VoteResult | ClientError:
    """A refusal is returned, not raised, so that its audit event and any expiry are committed."""
    expire_if_late(tx, app, request)
    if not can_decide(app, request, response.person):
        return refuse(tx, request, response, "not_an_approver", "You are not an approver of this request.")
    choice = _chosen(request, response.choice)
    if isinstance(choice, ClientError):
        return choice
    if choice.approves and is_self_approval(
        app.config.agents[request.agent], request.requester, response.person
    ):
        return refuse(tx, request, response, "self_approval", "Someone else must approve your own request.")
    if response.decision_id and app.masker.text(response.decision_id) != response.decision_id:
        return invalid("That decision_id looks like a secret, and others would see it. Use another.")
    if response.digest not in (None, request.terms.digest):
        return ClientError("conflict", "stale_proposal", "The digest is not this request's.", request=request)

    same_id = [it for it in request.votes if response.decision_id and it.decision_id == response.decision_id]
    if same_id and (same_id[0].person, same_id[0].choice) != (response.person, choice.id):
        return ClientError(
            "conflict", "decision_conflict", "That decision_id made another choice.", request=request
        )
    repeat = any((it.person, it.choice) == (response.person, choice.id) for it in request.votes)
    if request.status != "pending":
        stands = request.cause == "person" and choice.approves == (request.status == "approved")
        return (
            VoteResult(request, repeat=True) if same_id or (repeat and stands) else already_terminal(request)
        )
    if repeat:
        return VoteResult(request, repeat=True)
    if response.also_grant and not (
        offers(app, request, response.also_grant) and can_grant(app, request, response.person)
    ):
        return invalid("This request can only be approved by itself.", "not_offered")
    return _count(tx, app, request, response, choice)


def offers(app: App, request: Request, also_grant: str) -> bool:
    agent, terms = app.config.agents.get(request.agent), request.terms
    offered = agent and agent.grants and terms.coverable and approvers_of(app.config, request).quorum == 1
    return bool(offered and (also_grant == "approve_all" or terms.scopes))


def refuse(tx: Transaction, request: Request, response: Response, code: str, message: str) -> ClientError:
    audit.record(tx, "vote.refused", response.person, request.number, cause=code, via=response.via)
    return ClientError("authorization", code, message, request=request)


def comment(tx: Transaction, app: App, request: Request, person: str, text: str) -> None:
    audit.record(tx, "request.comment", person, request.number, text=note_of(app, text))


def note_of(app: App, text: str | None) -> str | None:
    return app.masker.text(storable(text or "")).strip()[:MAX_NOTE_LENGTH] or None


def _chosen(request: Request, name: str) -> Choice | ClientError:
    declared = request.terms.choices
    if choice := next((it for it in declared if it.id == name), None):
        return choice
    if name == "deny" or (name == "approve" and not declared):
        return Choice(name, name, name == "approve")
    approving = [it for it in declared if it.approves]
    if name == "approve" and len(approving) == 1:
        return approving[0]
    names = [it.id for it in declared] or ["approve"]
    return invalid(f"Choose one of: {', '.join(dict.fromkeys([*names, 'deny']))}.", "unknown_choice")


def _count(tx: Transaction, app: App, request: Request, response: Response, choice: Choice) -> VoteResult:
    person, note = response.person, note_of(app, response.note)
    others = (it for it in request.votes if it.person != person)
    votes = request.votes = (*others, Vote(person, choice.id, tx.now, response.decision_id, note))
    audit.record(tx, "vote.cast", person, request.number, choice=choice.id, via=response.via, note=note)
    quorum = approvers_of(app.config, request).quorum
    if choice.approves and quorum > 1 and len(approvals_of(app, request, choice.id)) < quorum:
        requests.change(tx, request, votes=votes)
        outbox.refresh_cards(tx, request, response.tapped)
        tx.signal("request", request.id)
        return VoteResult(request)

    status: Literal["approved", "denied"] = "approved" if choice.approves else "denied"
    note = "\n".join(it.note for it in votes if it.note and it.choice == choice.id) or None
    resolve(tx, app, request, status, "person", by=person, note=note, tapped=response.tapped, votes=votes)
    if not choice.approves:
        state.remember_denial(tx, request)
        if request.terms.plan:
            changes.end_execution(tx, request, person)
        return VoteResult(request)
    if not can_grant(app, request, person):
        return VoteResult(request)
    if request.terms.plan:
        changes.set_mode(tx, request.agent, person, "execute", request)
    if response.also_grant == "approve_all":
        changes.approve_all(tx, request, person)
    elif response.also_grant == "grant" or (request.terms.grants_on_approve and quorum == 1):
        changes.grant(tx, request, person)
    else:
        return VoteResult(request)
    return VoteResult(request, settled=_settle_covered(tx, app, request.agent, response))


def _settle_covered(tx: Transaction, app: App, agent_name: str, response: Response) -> int:
    """Approves what the new permit covers, among the cards that this person has in front of them."""
    if response.chat is None or not limits.pending(tx, agent_name):
        return 0
    agent, settled = app.config.agents[agent_name], 0
    for request in messages.pending_shown_in(tx, response.via, response.chat, agent_name):
        expire_if_late(tx, app, request)
        approvers, quorum = approvers_of(app.config, request)
        if request.status != "pending" or not request.terms.coverable or quorum > 1:
            continue
        if any(message.kind == "prompt" for message in messages.of_request(tx, request.number)):
            continue  # someone is writing their reason for denying it
        found = state.read(tx, app, agent, request, approvers, giver=response.person)
        if (
            found.paused
            or found.turn_ended
            or found.mode in ("manual", "plan")
            or found.denied_before is not None
        ):
            continue
        needed = [Scope(*scope) for scope in request.terms.scopes]  # type: ignore[arg-type]
        if found.approve_all or covers(found.granted, needed):
            resolve(
                tx,
                app,
                request,
                "approved",
                "approve_all" if found.approve_all else "grant",
                by=response.person,
            )
            settled += 1
    return settled
