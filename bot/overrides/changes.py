"""Giving and taking back a person's standing word: grants, "Approve all", modes and pauses.

Callers check that the person may speak for the agent, with `roles.may_steer`.
"""

from typing import Any

from msgspec.structs import asdict

from bot.config.model import HOUR, MINUTE
from bot.overrides.state import LOOSENING
from storage import audit, kv, overrides
from storage.engine.transaction import Transaction
from storage.models import Mode, Override, Request

MODE_TTL = HOUR


def grant(tx: Transaction, request: Request, giver: str) -> None:
    terms = request.terms
    for kind, name in terms.scopes:
        bound = {"server": request.server, "tool": request.tool, "project": terms.project}
        _give(tx, request.agent, "grant", giver, terms.lasts, **bound, scope_kind=kind, scope_name=name)


def approve_all_lasts(request: Request) -> float:
    return HOUR if request.terms.turn or request.session else 10 * MINUTE


def approve_all(tx: Transaction, request: Request, giver: str) -> None:
    bound = {"token": request.token, "session": request.session, "turn": request.terms.turn}
    _give(tx, request.agent, "approve_all", giver, approve_all_lasts(request), **bound)


def set_mode(
    tx: Transaction,
    agent: str,
    giver: str,
    mode: Mode | None,
    conversation: Request | None = None,
    lasts: float | None = None,
) -> None:
    """Sets the mode of the conversation that a request belongs to, or of the whole agent. None clears it.

    A loosening mode lies over the one before, which holds again when it lapses.
    """
    loosens = mode in LOOSENING
    if loosens and conversation is None:
        raise ValueError(f"Mode {mode} is for one conversation only.")
    session = conversation.session if conversation else None
    for permit in overrides.of_agent(tx, agent):
        replaced = not loosens or (conversation and permit.token == conversation.token)
        if permit.kind == "mode" and permit.session == session and replaced:
            revoke(tx, permit, giver)
    if loosens and conversation:
        _give(
            tx,
            agent,
            "mode",
            giver,
            lasts or MODE_TTL,
            mode=mode,
            session=session,
            token=conversation.token,
        )
    elif mode:
        _give(tx, agent, "mode", giver, lasts, mode=mode, session=session)


def end_execution(tx: Transaction, plan: Request, person: str) -> None:
    """A plan that is refused must not be carried out on the strength of the one before it."""
    for permit in overrides.of_agent(tx, plan.agent):
        if (permit.mode, permit.token, permit.session) == ("execute", plan.token, plan.session):
            revoke(tx, permit, person)


def pause(tx: Transaction, agent: str, giver: str) -> None:
    _give(tx, agent, "pause", giver, None)


def resume(tx: Transaction, agent: str, person: str) -> None:
    for permit in overrides.of_agent(tx, agent):
        if permit.kind == "pause":
            revoke(tx, permit, person)


def revoke(tx: Transaction, permit: Override, person: str) -> None:
    overrides.remove(tx, permit)
    audit.record(tx, f"{permit.kind}.revoked", person, permit=permit.id, agent=permit.agent)
    tx.signal("permits")


def _give(tx: Transaction, agent: str, kind: Any, giver: str, lasts: float | None, **bound: Any) -> None:
    """Takes the place of the giver's earlier permit for the same thing, so that one revocation ends it."""
    for old in overrides.of_agent(tx, agent):
        if (old.kind, old.giver) == (kind, giver) and all(getattr(old, k) == v for k, v in bound.items()):
            overrides.remove(tx, old)
    expires_at = tx.now + lasts if lasts else None
    permit = Override(kv.add(tx, "permits"), agent, kind, giver, tx.now, expires_at, **bound)
    overrides.add(tx, permit)
    facts = {
        name: fact
        for name, fact in asdict(permit).items()
        if name not in ("id", "kind", "giver", "created_at")
    }
    audit.record(tx, f"{kind}.given", giver, permit=permit.id, **facts)
    tx.signal("permits")
