"""Rules that would spare people the cards that they always approve. Nothing here applies one.

A rule names one exact call. Its text is loaded and tried on that call before it is offered.
"""

import glob
import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from bot import exact_json
from bot.app import App
from bot.config.errors import ConfigError
from bot.config.load import parse_config
from bot.config.model import DAY, Agent
from bot.policy import AgentState, decide, evaluate
from bot.policy.matching import find_rule
from bot.requests.submission import call_of
from bot.requests.summary import as_command, as_text
from bot.risk.assessment import assess
from bot.risk.model import Assessment, Call, Risk
from bot.risk.tools import command_argument, cosmetic_arguments
from storage.engine.transaction import Transaction
from storage.models import Request
from storage.reports import summaries

ENOUGH = 3  # approvals
LOOK_BACK = 30 * DAY
MAX_SUBMISSION_LENGTH = 8000

# Without `when` a rule would cover any arguments. A missing argument matches `*`, and any other fails it.
_NO_ARGUMENTS = {"no_arguments": "*"}


class Suggestion(NamedTuple):
    agent: str
    rule: str  # one line of YAML, an item of the agent's `rules`
    approvals: int


def suggest(
    tx: Transaction,
    app: App,
    agents: Collection[str],
    most: int = summaries.WINDOW,
    keep: Callable[[list[Request]], list[Request]] = list,
) -> Iterator[Suggestion]:
    """The most approved first, from the latest `most` approvals, or as many of them as `keep` keeps."""
    search = summaries.Search(agents, tx.now - LOOK_BACK, tx.now, most)
    approved = summaries.answered(
        tx, search, lambda it: (it.status, it.risk, it.cause) == ("approved", "medium", "person")
    )
    candidates = _repeated(tx, keep(approved.first))
    theirs = search._replace(agents={agent for agent, _rule in candidates})
    denied = summaries.answered(tx, theirs, lambda it: it.status == "denied")
    if denied.total > most:  # one that went unread might be the very call
        return
    denied_calls = _calls(tx, denied.first)

    @cache
    def assessed(number: int, workspace: str | None) -> tuple[Call, Assessment]:
        return denied_calls[number], assess(denied_calls[number], workspace)

    for (name, rule), found in sorted(candidates.items(), key=lambda item: -len(item[1])):
        agent, (request, call) = app.config.agents[name], found[0]
        denials = [it for it in denied.first if (it.agent, it.tool) == (name, request.tool)]
        if any(it.terms.summary == request.terms.summary for it in denials):
            continue
        trial = _with_rule(agent, rule) if _only_routine_asks(agent, call) else None
        if trial and _rule_allows(trial, call):
            others = (assessed(it.number, agent.workspace) for it in denials if it.number in denied_calls)
            if not any(find_rule(*other, trial) for other in others):
                yield Suggestion(name, rule, len(found))


def _repeated(tx: Transaction, approved: list[Request]) -> dict[tuple[str, str], list[tuple[Request, Call]]]:
    """Approvals by their agent and the rule that would have spared them."""
    alike = defaultdict(list)  # so that only the likely ones' submissions are read
    for request in approved:
        if request.terms.grant_eligible:
            alike[request.agent, request.server, request.tool, request.terms.summary].append(request)
    likely = [request for group in alike.values() if len(group) >= ENOUGH for request in group]
    calls, by_rule = _calls(tx, likely), defaultdict(list)
    for request in likely:
        if (call := calls.get(request.number)) and (rule := _rule_for(call)):
            by_rule[request.agent, rule].append((request, call))
    return {key: found for key, found in by_rule.items() if len(found) >= ENOUGH}


def _calls(tx: Transaction, requests: list[Request]) -> dict[int, Call]:
    texts = summaries.plain_submissions(tx, [it.number for it in requests], MAX_SUBMISSION_LENGTH)
    return {number: call_of(exact_json.parse(text)) for number, text in texts.items()}


def _rule_for(call: Call) -> str | None:
    """None if no rule can say just this call."""
    cosmetic = cosmetic_arguments(call)
    arguments = {name: value for name, value in call.arguments.items() if name not in cosmetic}
    if command := command_argument(call):
        arguments[command] = as_command(arguments[command])
    when = {}
    for path, value in _leaves(arguments):
        # A key is itself a glob. A list would become a choice, which allows any part of it in any order.
        if not all(re.fullmatch(r"[\w-]+", key, re.ASCII) for key in path):
            return None
        if not isinstance(value, str | int | Decimal):
            return None
        when[".".join(path)] = glob.escape(as_text(value))
    names = {"server": call.server, "tool": call.tool}
    named = {key: glob.escape(name) for key, name in names.items() if name}
    rule = f"- {{{_pairs(named)}, when: {{{_pairs(when or _NO_ARGUMENTS)}}}, ask: never}}"
    return rule if rule.isprintable() else None


def _leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, Mapping) and (value or not path):
        for key, inner in value.items():
            yield from _leaves(inner, (*path, key))
    else:
        yield path, value[0] if isinstance(value, list) and len(value) == 1 else value


def _pairs(values: Mapping[str, str]) -> str:
    """A JSON string is a YAML string too."""
    return ", ".join(f"{key}: {json.dumps(values[key], ensure_ascii=False)}" for key in sorted(values))


def _only_routine_asks(agent: Agent, call: Call) -> bool:
    """What a rule or a quorum holds is held on purpose."""
    evaluation = evaluate(call, agent)
    verdict = decide(evaluation, agent, AgentState())
    plain = evaluation.rule is None and evaluation.quorum == 1 and evaluation.assessment.risk is Risk.MEDIUM
    return plain and verdict.action == "ask" and not verdict.requires_person


def _with_rule(agent: Agent, rule: str) -> Agent | None:
    try:
        config = parse_config(f"people: {{p: {{}}}}\nagents:\n a:\n  approvers: [p]\n  rules:\n  {rule}")
    except ConfigError:
        return None
    return replace(agent, rules=config.agents["a"].rules)


def _rule_allows(agent: Agent, call: Call) -> bool:
    verdict = decide(evaluate(call, agent), agent, AgentState())
    return (verdict.action, verdict.cause) == ("allow", "rule")
