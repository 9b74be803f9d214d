"""The terminal as a second place to answer.

An agent's token reports what was answered there, so such an answer only ever withdraws a request. It
approves nothing, grants nothing and names nobody.
"""

from typing import Literal

from bot.app import App
from bot.config.model import Agent, Config
from bot.requests.resolve import cancel_if_pending
from storage import audit
from storage.engine.transaction import Transaction
from storage.models import Request

Answer = Literal["allowed", "refused", "answered"]


def hold_for(agent: Agent, request: Request, presence: str | None, mode: str | None) -> float | None:
    """How long a new request's cards wait for the terminal. None if the terminal has no say in it."""
    # Mode `plan` ends only when a person approves the plan here.
    kinds = ("approval",) if mode == "plan" else ("approval", "plan")
    if not presence or request.kind not in kinds or request.terms.choices or not _has_say(agent, request):
        return None
    return agent.desk if presence == "present" else 0


def may_answer(config: Config, request: Request) -> bool:
    """Whether the terminal had a say in this request, and the config as it is now still gives it one."""
    agent = config.agents.get(request.agent)
    return bool(agent and request.terms.desk is not None and _has_say(agent, request))


def for_every_call(agent: Agent) -> float | None:
    """The agent's `desk`, if the terminal has a say in every call. Only then may it replace the server."""
    quorums = [agent.quorum, *(rule.quorum for rule in agent.rules)]
    needs_others = any(needed != 1 for quorum in quorums for needed in quorum.values())
    if needs_others or not agent.self_approval or any(rule.approvers for rule in agent.rules):
        return None
    return agent.desk


def record(tx: Transaction, app: App, request: Request, answer: Answer) -> Request:
    if not (may_answer(app.config, request) or request.cause in ("prompt", "question")):
        cancel_if_pending(tx, app, request, "agent")
    elif request.status == "pending":
        cancel_if_pending(tx, app, request, "desk", f"{answer.capitalize()} at the terminal.")
    elif request.cause != "desk" and request.consumed_at is None and not _has_recorded_answer(tx, request):
        # The terminal was first by a moment, so the call did not go as the request says.
        audit.record(tx, "request.answered_at_desk", request.agent, request.number, answer=answer)
    return request


def _has_recorded_answer(tx: Transaction, request: Request) -> bool:
    return any(event.kind == "request.answered_at_desk" for event in audit.of_request(tx, request.number))


def _has_say(agent: Agent, request: Request) -> bool:
    terms = request.terms
    return bool(agent.desk and agent.self_approval and terms.quorum == 1 and not terms.approvers)
