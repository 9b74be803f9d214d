"""Rules that would spare people the cards that they always approve. Nothing here applies one.

Each rule's text is loaded and tried on the earlier calls before it is offered.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from bot import exact_json
from bot.app import App
from bot.config.errors import ConfigError
from bot.config.load import parse_config
from bot.config.model import DAY, Config
from bot.policy import Evaluation
from bot.policy.matching import find_rule
from bot.replay.history import past_calls
from bot.replay.past import PastCall
from bot.replay.patterns import exact_rule, pattern_rule
from bot.replay.simulator import Simulator
from bot.requests.submission import call_of
from bot.risk.model import Risk
from bot.risk.tools import command_argument
from storage.engine.transaction import Transaction
from storage.models import Request
from storage.reports import replay, summaries

ENOUGH = 3  # approvals
LOOK_BACK = 30 * DAY
MAX_SUBMISSION_LENGTH = 8000
MAX_TRIED = 50  # of the approved calls, for each rule

_Judged = tuple[PastCall, Evaluation]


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
    eligible = {it.number: it for it in keep(approved.first) if it.terms.grant_eligible}
    if len(eligible) < ENOUGH:
        return
    denied = summaries.answered(
        tx, search._replace(agents={it.agent for it in eligible.values()}), lambda it: it.status == "denied"
    )
    unread: Counter[str] = Counter()
    calls = list(past_calls(app, replay.numbered(tx, [it.number for it in denied.first]), unread))
    if denied.total > most or unread:  # one that went unread might be the very call
        return
    for number, text in summaries.plain_submissions(tx, eligible, MAX_SUBMISSION_LENGTH).items():
        request = eligible[number]
        calls.append(
            PastCall(request.agent, call_of(exact_json.parse(text)), request.created_at, f"#{number}")
        )
    yield from rules_for(app.config, calls)


def rules_for(config: Config, calls: Sequence[PastCall]) -> list[Suggestion]:
    """A pattern for each group of similar calls. Where there is none, a rule for each call that repeats."""
    simulator = Simulator(config)
    judged = [(past, simulator.evaluate(past)) for past in calls if past.kind == "approval"]
    denied = [(past, evaluation) for past, evaluation in judged if past.status == "denied"]
    groups: defaultdict[object, list[_Judged]] = defaultdict(list)
    for past, evaluation in judged:
        if past.status == "approved" and _only_the_profile_asks(simulator, past, evaluation):
            grant = evaluation.scopes if command_argument(past.call) else None
            groups[past.agent, past.call.server, past.call.tool, evaluation.assessment.project, grant].append(
                (past, evaluation)
            )
    spared: Counter[tuple[str, str]] = Counter()
    for group in groups.values():
        if len(group) >= ENOUGH:
            spared.update({(group[0][0].agent, rule): count for rule, count in _rules(config, group, denied)})
    return [Suggestion(agent, rule, count) for (agent, rule), count in spared.most_common()]


def _rules(config: Config, group: list[_Judged], denied: list[_Judged]) -> Iterator[tuple[str, int]]:
    alike: defaultdict[str | None, list[_Judged]] = defaultdict(list)
    for past, evaluation in group:
        alike[exact_rule(past.call)].append((past, evaluation))
    first, evaluation = group[0]
    varies = len(alike.keys() - {None}) + len(alike.get(None, ())) >= ENOUGH
    if varies and (len(evaluation.scopes) == 1 or not command_argument(first.call)):
        rule = pattern_rule([evaluation for _, evaluation in group], config.agents[first.agent].workspace)
        if rule and _is_sound(config, rule, group, denied):
            yield rule, len(group)
            return
    for rule, same in alike.items():
        if rule and len(same) >= ENOUGH and _is_sound(config, rule, same[:1], denied):
            yield rule, len(same)


def _only_the_profile_asks(simulator: Simulator, past: PastCall, evaluation: Evaluation) -> bool:
    """What a rule or a quorum holds is held on purpose."""
    plain = evaluation.rule is None and evaluation.quorum == 1 and evaluation.assessment.risk is Risk.MEDIUM
    verdict = simulator.decide(past, evaluation)
    return plain and verdict.action == "ask" and not verdict.requires_person


def _is_sound(config: Config, rule: str, approved: list[_Judged], denied: list[_Judged]) -> bool:
    """Whether the rule loads, lets most of the approved calls run, and matches none that was denied."""
    if not rule.isprintable():
        return False
    try:
        loaded = parse_config(f"people: {{p: {{}}}}\nagents:\n a:\n  approvers: [p]\n  rules:\n  {rule}")
    except ConfigError:
        return False
    name = approved[0][0].agent
    agent = replace(config.agents[name], rules=loaded.agents["a"].rules)
    if any(past.agent == name and find_rule(past.call, it.assessment, agent) for past, it in denied):
        return False
    trial = Simulator(replace(config, agents={name: agent}))
    causes = [trial.decide(past, trial.evaluate(past)).cause for past, _ in approved[:MAX_TRIED]]
    return 2 * causes.count("rule") > len(causes)
