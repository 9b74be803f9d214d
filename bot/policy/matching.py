"""Which rule applies to a call. Rules lean to the safe side.

One that tightens matches if any part of the call does, or if its condition cannot be evaluated.
One that loosens must match every part.
"""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

from bot.config.model import Agent, Bounds, Rule
from bot.config.quorums import covers
from bot.policy.conditions import Subject
from bot.policy.globs import fold, matches, resembles
from bot.risk.model import Assessment, Call, Part, Risk
from bot.risk.tools import command_argument


def find_rule(call: Call, assessment: Assessment, agent: Agent) -> Rule | None:
    """A matching `deny` rule wins, wherever it is in the list. Otherwise the first match does.

    A rule that matches only a part of the call applies without those of its settings that loosen.
    """
    rules = [rule for rule in agent.rules if may_name(rule.server, rule.tool, call.server, call.tool)]
    if not rules:
        return None
    subject = Subject(call, assessment, agent.workspace)
    for rule in rules:
        if rule.deny and subject.may_match(rule):
            return rule
    found: list[Rule] = []
    for rule in (rule for rule in rules if not rule.deny):
        tight = _without_loosening(rule, assessment.risk, agent)
        if (
            tight != rule
            and _names(rule, call.server, call.tool)
            and subject.holds_no_more_than(rule)
            and subject.matches_all(rule, lowering=tight.risk != rule.risk or tight.quorum != rule.quorum)
        ):
            found.append(rule)
            break
        if (tight == rule or any(_strictness(tight, assessment.risk))) and subject.may_match(rule):
            found.append(tight)
            # One that speaks for only a part of the call must not hide a stricter rule about the rest.
            if tight == rule and subject.matches_all(rule):
                break
    return max(found, key=lambda rule: _strictness(rule, assessment.risk), default=None)


def find_title(rule: Rule, call: Call, assessment: Assessment, agent: Agent) -> str | None:
    """A title stands for the call in lists, so one that is about only a part of it is not used."""
    for it in (rule, *agent.titles):
        named = it.title and may_name(it.server, it.tool, call.server, call.tool)
        if named and covers_whole(it, call, assessment, agent):
            return it.title
    return None


def covers_whole(rule: Rule, call: Call, assessment: Assessment, agent: Agent) -> bool:
    return Subject(call, assessment, agent.workspace).matches_all(rule)


def may_pass_ceiling(rule: Rule, call: Call, assessment: Assessment, agent: Agent) -> bool:
    """Whether a rule trusts its approvers only up to some number, and the call is not surely below it."""
    ceilings = {
        key: bounds
        for key, bounds in rule.when.items()
        if isinstance(bounds, Bounds) and (bounds.below, bounds.at_most) != (None, None)
    }
    return bool(rule.approvers and ceilings) and not covers_whole(
        replace(rule, when=ceilings), call, assessment, agent
    )


def mixes_approvers(rule: Rule, call: Call, assessment: Assessment, agent: Agent) -> bool:
    """Whether a rule's approvers would also be deciding a command that, sent alone, is for others."""
    key = command_argument(call) if rule.approvers else None
    if key is None or key not in rule.when:
        return False
    by_command: defaultdict[str | None, list[Part]] = defaultdict(list)
    for part in assessment.parts:
        by_command[None if part.unread else part.command].append(part)
    for command, parts in by_command.items():
        alone = replace(assessment, parts=tuple(parts), risk=max(part.risk for part in parts))
        own = command and find_rule(replace(call, arguments={**call.arguments, key: command}), alone, agent)
        if own and own.approvers:
            approvers, quorum = own.approvers, own.quorum
        elif alone.risk is Risk.HIGH and (command or any(part.unread for part in parts)):
            approvers, quorum = agent.approvers, agent.quorum
        else:
            continue
        needed = quorum.get(alone.risk.label, 1)
        if not set(rule.approvers) <= set(approvers) or not covers(
            rule.quorum.get(assessment.risk.label, 1), needed
        ):
            return True
    return False


@lru_cache(maxsize=16384)  # every call asks this of every rule
def may_name(server_glob: str | None, tool_glob: str, server: str | None, tool: str) -> bool:
    """Whether a tightening rule is about this tool. With no `server`, it is about every server's."""
    pairs = [(server or "", tool)]
    if not server and tool.startswith("mcp__"):
        pairs.append(tool.removeprefix("mcp__").partition("__")[::2])
    return any(
        resembles(server_glob or "*", fold(server))
        and resembles(tool_glob, fold(_as_in(tool_glob, server, tool)))
        for server, tool in pairs
    )


def _names(rule: Rule, server: str | None, tool: str) -> bool:
    """Whether a loosening rule is about this tool. It must name the server, if there is one."""
    name = _as_in(rule.tool, server, tool)
    on_server = matches(rule.server, server or "") if rule.server else not server or name != tool
    return on_server and matches(rule.tool, name)


def _as_in(glob: str, server: str | None, tool: str) -> str:
    return f"mcp__{server}__{tool}" if server and glob.startswith("mcp__") else tool


def _without_loosening(rule: Rule, risk: Risk, agent: Agent) -> Rule:
    quorum = {
        name: it
        for name, it in rule.quorum.items()
        if rule.approvers or covers(it, agent.quorum.get(name, 1))
    }
    return replace(
        rule,
        ask=None if rule.ask == "never" else rule.ask,
        risk=None if rule.risk and Risk.named(rule.risk) < risk else rule.risk,
        quorum=quorum,
        budgets=(),
    )


def _strictness(rule: Rule, risk: Risk) -> tuple[bool, ...]:
    raises = rule.risk is not None and Risk.named(rule.risk) > risk
    firm = rule.ask == "always" or (raises and rule.risk == "high")
    return bool(rule.approvers), any(it != 1 for it in rule.quorum.values()), firm, raises, rule.ask == "once"
