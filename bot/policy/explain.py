"""What happens to a tool's calls, in a few words. Typical calls are judged, so it cannot drift."""

from dataclasses import replace

from bot.config.model import Agent
from bot.policy.evaluation import evaluate
from bot.policy.matching import may_name
from bot.policy.verdicts import AgentState, decide
from bot.risk.model import Call
from bot.risk.tools.catalogue import built_in

_EDITS = ("edits in the project", "notes.txt", "/srv/elsewhere/notes.txt")
_PATCH = "*** Begin Patch\n*** Add File: {}\n+text\n*** End Patch"
# For jobs whose risk varies: what the mildest calls are called, one of them, and one that is less mild.
_GRADED = {
    "run": ("reads", "ls", "make"),
    "sql": ("reads", "SELECT 1", "INSERT INTO notes VALUES (1)"),
    "write": _EDITS,
    "edit": _EDITS,
    "patch": (_EDITS[0], *map(_PATCH.format, _EDITS[1:])),
}
_PLURALS = {"runs": "run", "asks": "ask", "asks once": "ask once", "denied": "are denied"}


def effective(agent: Agent, server: str | None, tool: str) -> tuple[str, str]:
    """A tool's state in plain words, and the setting that causes it."""
    conditional = [
        rule for rule in agent.rules if rule.when and may_name(rule.server, rule.tool, server, tool)
    ]
    plain = replace(
        agent, workspace="/srv/project", rules=tuple(rule for rule in agent.rules if not rule.when)
    )
    known = built_in(Call(tool, {}, server))
    if known and known.job in _GRADED:
        kind, *samples = _GRADED[known.job]
        (mild, _), (state, setting) = (_state(plain, Call(tool, {known.subject[0]: one})) for one in samples)
        if mild != state:
            state = f"{kind} {_PLURALS[mild]}, the rest {'is denied' if state == 'denied' else state}"
        elif state == "runs":
            state = "runs, but high risk asks"
    else:
        sample = "https://example.com/" if known and known.job == "fetch" else "notes.txt"
        arguments = {known.subject[0]: sample} if known and known.subject else {}
        state, setting = _state(plain, Call(tool, arguments, server))
    if conditional and state != "denied":
        lines = ", ".join(str(rule.line) for rule in conditional)
        setting += f"; some calls by {'rules on lines' if conditional[1:] else 'the rule on line'} {lines}"
    return state, setting


def _state(agent: Agent, call: Call) -> tuple[str, str]:
    evaluation = evaluate(call, agent)
    verdict, rule = decide(evaluation, agent, AgentState()), evaluation.rule
    state = {"allow": "runs", "ask": "asks", "deny": "denied"}[verdict.action]
    if rule and (verdict.cause == "rule" or (rule.risk and state != "denied")):
        return (
            "asks once" if state == "asks" and evaluation.grants_on_approve else state,
            f"rule on line {rule.line}",
        )
    settings = {
        "trust": f"trust: {agent.trust}",
        "ask_before": f"ask_before: {', '.join(agent.ask_before)}",
        "profile": f"profile: {agent.profile}",
        "routine": "low risk",
        "high_risk": "high risk",
        "plan": "a plan",
    }
    return state, settings[verdict.cause]
