"""What people have said before that bears on a call: pauses, modes, grants and recent denials."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from bot.access.permissions import can_grant, is_self_approval
from bot.app import App
from bot.config.model import DAY, MINUTE, Agent
from bot.policy import AgentState
from bot.risk.model import Scope
from storage import kv, overrides
from storage.engine.transaction import Transaction
from storage.models import Mode, Override, Request

DENIAL_TTL = 10 * MINUTE
TURN_TTL = DAY  # after its latest call
LOOSENING: tuple[Mode, ...] = ("auto", "execute")


def keys(request: Request, digests: Sequence[str]) -> list[str]:
    """The marks that `read` will look at."""
    return [
        *(_denial(request, digest) for digest in digests),
        *([_turn(request)] if request.terms.turn else []),
    ]


def read(
    tx: Transaction,
    app: App,
    agent: Agent,
    request: Request,
    approvers: Sequence[str],
    *,
    digests: Sequence[str] = (),
    giver: str | None = None,
) -> AgentState:
    """With a `giver`, what others have allowed is left out."""
    denials = (kv.get(tx, _denial(request, digest)) for digest in digests or [request.terms.digest])
    denial = next(filter(None, denials), None)
    turn = kv.get(tx, _turn(request)) if request.terms.turn else None
    said = [it for it in overrides.of_agent(tx, agent.name) if not _is_void(app, request, it)]

    def counts(permit: Override) -> bool:
        """Whether its giver could approve this call, now and alone."""
        return (
            request.terms.quorum == 1
            and giver in (None, permit.giver)
            and app.membership.includes(app.config, approvers, permit.giver)
            and not is_self_approval(agent, request.requester, permit.giver)
        )

    return AgentState(
        paused=any(permit.kind == "pause" for permit in said),
        turn_spent=bool(turn and agent.limits.turn is not None and turn.number >= agent.limits.turn),
        turn_ended=bool(turn and turn.text),
        denied_before=denial.text if denial else None,
        mode=_mode(said, request, counts),
        granted=[
            Scope(cast(Any, permit.scope_kind), permit.scope_name or "")
            for permit in said
            if _grants(permit, request) and counts(permit)
        ],
        approve_all=any(_approves_all(permit, request) and counts(permit) for permit in said),
    )


def count_turn(tx: Transaction, agent: Agent, request: Request) -> None:
    if request.terms.turn and agent.limits.turn is not None:
        turn = kv.get(tx, _turn(request)) or kv.Mark()
        kv.put(tx, _turn(request), turn.number + 1, turn.text, until=tx.now + TURN_TTL)


def remember_denial(tx: Transaction, request: Request) -> None:
    kv.put(tx, _denial(request, request.terms.digest), text=request.note or "", until=tx.now + DENIAL_TTL)
    if request.unattended and request.terms.turn:
        kv.put(tx, _turn(request), text="ended", until=tx.now + TURN_TTL)


def _is_void(app: App, request: Request, permit: Override) -> bool:
    """A loosening mode whose giver has no say over the agent does not even hide the mode beneath it."""
    return permit.mode in LOOSENING and not can_grant(app, request, permit.giver)


def _mode(said: Sequence[Override], request: Request, counts: Callable[[Override], bool]) -> Mode | None:
    """The latest word on this conversation or on the whole agent."""
    plan_approved = False
    for permit in reversed(said):
        if permit.kind != "mode":
            continue
        if permit.mode not in LOOSENING:
            if permit.session in (None, request.session):
                return None if permit.mode == "plan" and plan_approved else permit.mode
        elif (permit.token, permit.session) == (request.token, request.session):
            if counts(permit):
                return permit.mode
            # Its giver cannot allow this call alone. It then asks those who can, as in no mode.
            plan_approved = True
    return None


def _grants(permit: Override, request: Request) -> bool:
    bound_to = (permit.server, permit.tool, permit.project)
    return permit.kind == "grant" and bound_to == (request.server, request.tool, request.terms.project)


def _approves_all(permit: Override, request: Request) -> bool:
    return (
        permit.kind == "approve_all"
        and permit.token == request.token
        and (permit.session, permit.turn)
        in ((None, None), (request.session, None), (request.session, request.terms.turn))
    )


def _denial(request: Request, digest: str) -> str:
    return f"denied:{request.agent}:{digest}"


def _turn(request: Request) -> str:
    return f"turn:{request.agent}:{request.instance}:{(request.session or '')[:128]}\n{request.terms.turn}"
