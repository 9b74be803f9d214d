"""Gives earlier calls, in order, the verdict that a server would. All the state that takes is kept here."""

from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import replace
from decimal import Decimal
from functools import partial
from math import inf

from bot.config.model import DAY, Config
from bot.policy import AgentState, Evaluation, Verdict, decide
from bot.policy.budgets import EXACT, by_account, overdrawn
from bot.policy.evaluation import past_budget
from bot.policy.grants import ACROSS_TOOLS, binding
from bot.replay.past import PastCall
from bot.requests.kinds import APPROVAL, FLOW_RUN
from bot.risk.model import Scope

_Place = tuple[str, str | None, str | None, str | None]  # a grant's agent, server, tool and project

# What people had done at the time, as far as a call's recorded cause tells it.
_RECORDED = {
    "paused": AgentState(paused=True),
    "turn_ended": AgentState(turn_ended=True),
    "denied_before": AgentState(denied_before=""),
    "plan_mode": AgentState(mode="plan"),
    "mode": AgentState(mode="auto"),
    "approve_all": AgentState(approve_all=True),
}
_NOTHING = AgentState()


class Simulator:
    """With `takes_offers`, whoever gets a card takes its widest grant. Otherwise people do what they did."""

    def __init__(self, config: Config, *, takes_offers: bool = False) -> None:
        self._config = config
        self._takes_offers = takes_offers
        self._grants: defaultdict[_Place, dict[Scope, float]] = defaultdict(dict)  # each with its end
        self._turns: Counter[tuple[str, str, str]] = Counter()
        # Each budget's running total, with the time of each charge.
        self._charged: defaultdict[str, list[tuple[float, Decimal]]] = defaultdict(
            lambda: [(-inf, Decimal(0))]
        )

    def evaluate(self, past: PastCall) -> Evaluation:
        """Raises ClientError for the run of a flow that the config does not have."""
        kind = FLOW_RUN if past.kind == FLOW_RUN.name else APPROVAL
        return kind.evaluate(self._config, self._config.agents[past.agent].at(past.at), past.call)

    def decide(self, past: PastCall, evaluation: Evaluation) -> Verdict:
        if evaluation.without_rule and (
            reason := overdrawn(evaluation.charges, partial(self._used, past.at))
        ):
            evaluation = past_budget(evaluation.without_rule, reason)
        verdict = decide(evaluation, self._config.agents[past.agent], self._state(past, evaluation))
        if verdict.action != "deny":
            for account, amount in by_account(evaluation.charges).items():
                totals = self._charged[account]
                totals.append((past.at, EXACT.add(totals[-1][1], amount)))
        if verdict.action == "ask" and not verdict.requires_person and past.status == "approved":
            self._approve(past, evaluation)
        return verdict

    def _used(self, now: float, account: str, seconds: float) -> Decimal:
        totals = self._charged[account]
        before = totals[bisect_right(totals, now - seconds, key=lambda it: it[0]) - 1]
        return EXACT.subtract(totals[-1][1], before[1])

    def _state(self, past: PastCall, evaluation: Evaluation) -> AgentState:
        state = _RECORDED.get(past.cause, _NOTHING)
        if past.cause == "grant":
            state = replace(state, granted=[scope for scopes in evaluation.needs for scope in scopes])
        elif evaluation.needs:
            places = {_place(past, evaluation, kind) for kind in ("tool", *ACROSS_TOOLS)}
            given = (grant for place in places for grant in self._grants[place].items())
            state = replace(state, granted=[scope for scope, end in given if end > past.at])
        limit, context = self._config.agents[past.agent].limits.turn, past.call.context
        if limit is not None and context.get("turn_id") not in (None, ""):
            turn = (past.agent, str(context.get("session_id")), str(context["turn_id"]))
            self._turns[turn] += 1
            state = replace(state, turn_spent=self._turns[turn] > limit)
        return state

    def _approve(self, past: PastCall, evaluation: Evaluation) -> None:
        if not (self._takes_offers or evaluation.grants_on_approve):
            return
        scopes, lasts = (
            ((evaluation.wide,), DAY) if evaluation.wide else (evaluation.scopes, evaluation.lasts)
        )
        places = {scope: self._grants[_place(past, evaluation, scope.kind)] for scope in scopes}
        again = evaluation.may_be_always and all(scope in given for scope, given in places.items())
        for scope, given in places.items():
            given[scope] = inf if again else max(past.at + lasts, given.get(scope, 0))


def _place(past: PastCall, evaluation: Evaluation, kind: str) -> _Place:
    return past.agent, *binding(kind, past.call.server, past.call.tool), evaluation.assessment.project
