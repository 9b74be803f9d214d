"""What a draft of the config would have changed."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from bot.config.model import Config
from bot.errors import ClientError
from bot.policy import Verdict
from bot.replay.past import PastCall
from bot.replay.simulator import Simulator
from bot.requests.summary import summarise
from bot.risk.masking import Masker
from bot.risk.model import Call, Risk


@dataclass(frozen=True, slots=True)
class Change:
    """One call, with its secrets masked."""

    source: str
    agent: str
    server: str | None
    tool: str
    summary: str
    was: str  # how it ended at the time
    why: str


@dataclass(slots=True)
class Report:
    calls: int = 0
    low: int = 0
    asked_before: int = 0
    asked_after: int = 0
    asked_with_grants: int = 0  # if every card were answered with its widest grant
    newly_allowed: list[Change] = field(default_factory=list)
    newly_denied: list[Change] = field(default_factory=list)
    newly_high: list[Change] = field(default_factory=list)  # ran with no card, and would now ask as high risk
    skipped: dict[str, int] = field(default_factory=dict)


def replay(
    config: Config, calls: Iterable[PastCall], skipped: Counter[str], masker: Masker | None = None
) -> Report:
    """`skipped` counts what could not be replayed. The reader of the calls may add to it meanwhile."""
    report, as_recorded, with_grants = Report(), Simulator(config), Simulator(config, takes_offers=True)
    masker = masker or Masker()
    for past in calls:
        if past.agent not in config.agents:
            skipped["calls of agents that the draft does not have"] += 1
            continue
        try:
            evaluation = as_recorded.evaluate(past)
        except ClientError:
            skipped["runs of flows that the draft does not have"] += 1
            continue
        verdict = as_recorded.decide(past, evaluation)
        report.calls += 1
        report.low += evaluation.assessment.risk is Risk.LOW
        report.asked_before += past.asked
        report.asked_after += verdict.action == "ask"
        report.asked_with_grants += with_grants.decide(past, evaluation).action == "ask"
        ran_unasked = not past.asked and past.status == "approved"
        if verdict.action == "allow" and not ran_unasked:
            report.newly_allowed.append(_change(past, verdict, masker))
        elif verdict.action == "deny" and (past.asked or not past.cause or ran_unasked):
            report.newly_denied.append(_change(past, verdict, masker))
        elif verdict.cause == "high_risk" and ran_unasked:
            report.newly_high.append(_change(past, verdict, masker))
    report.skipped = dict(skipped)
    return report


def _change(past: PastCall, verdict: Verdict, masker: Masker) -> Change:
    call, summary = past.call, past.summary
    if summary is None:
        summary = summarise(Call(call.tool, masker.value(call.arguments), call.server), None)
    server = call.server and masker.text(call.server)
    return Change(past.source, past.agent, server, masker.text(call.tool), summary, past.status, verdict.why)
