"""Finds rules that can never do what they say. A call that each one describes is put to the real verdict."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from typing import Any

from bot.config.model import Agent, Bounds, Config, Rule
from bot.policy.evaluation import evaluate
from bot.policy.matching import may_name
from bot.risk.model import UNPARSED, Call, Risk
from bot.risk.tools.catalogue import built_in

_MAX_EXAMPLES = 20
_PROJECT = "/srv/project"
_WILDCARD = re.compile(r"[*?\[]")


def warnings_of(config: Config) -> list[str]:
    """Those of the config's reader, and those about its rules."""
    return [*config.warnings, *rule_warnings(config)]


def rule_warnings(config: Config) -> list[str]:
    found = (
        f"The rule on line {rule.line} {problem}"
        for agent in config.agents.values()
        for position, rule in enumerate(agent.rules)
        for problem in _problems(agent, rule, agent.rules[:position])
    )
    return list(dict.fromkeys(found))


def _problems(agent: Agent, rule: Rule, earlier: tuple[Rule, ...]) -> Iterator[str]:
    for key, bounds in rule.when.items():
        if isinstance(bounds, Bounds) and _number_within(bounds) is None:
            yield f"can never match, as no number is in the range that it gives for `{key}`."
            return
    if rule.deny:
        return
    hiding = (*(it for it in agent.rules if it.deny), *(it for it in earlier if not it.deny))
    if other := next((it for it in hiding if _hides(it, rule) and not (it.during or it.budgets)), None):
        verb = "denies" if other.deny else "comes first and matches"
        yield f"can never apply, as the rule on line {other.line} {verb} every call that it is about."
        return
    if rule.ask not in ("never", "once") and rule.risk not in ("low", "medium"):
        return
    alone = replace(agent, rules=(replace(rule, budgets=()),))
    for call, example in _examples(rule):
        assessment = evaluate(call, alone).assessment
        if any(reason.phrase == UNPARSED for reason in assessment.reasons):
            continue  # the pattern is only the start of a command or a query
        if assessment.risk is Risk.HIGH and any(reason.firm for reason in assessment.reasons):
            yield f"can never apply to {example}, which stays high: it {assessment.reasons[0].phrase}."
        elif assessment.risk is Risk.HIGH and not rule.risk:
            yield (
                f"can never apply to {example}: that is high risk, which always asks. "
                f"If you mean it, add `risk: medium`."
            )


def _hides(other: Rule, rule: Rule) -> bool:
    """A rule with no `server` that loosens is only for tools that have none, so it may leave some."""
    names = _WILDCARD.search(other.tool.replace("*", "")) is None and may_name(
        other.server, other.tool, rule.server, rule.tool
    )
    same_server = other.deny or other.server == rule.server
    loosens = other.ask == "never" or other.risk in ("low", "medium") or bool(other.quorum)
    reaches_as_far = (
        other.deny or not loosens or (rule.ask == "never" and not rule.risk and other.ask == "never")
    )
    same_when = not other.when or (other.when == rule.when and other.ignore == rule.ignore and other.deny)
    return bool(names and same_server and reaches_as_far and same_when)


def _examples(rule: Rule) -> Iterator[tuple[Call, str]]:
    """The mildest calls that the rule describes, each with a name for it."""
    tool = rule.tool.strip("*_")
    if not tool or _WILDCARD.search(tool) or (tool != rule.tool and built_in(Call(tool, {}))):
        return
    server = rule.server and _WILDCARD.sub("", rule.server)
    choices: list[tuple[Any, ...]] = [
        (_number_within(it),) if isinstance(it, Bounds) else it for it in rule.when.values()
    ]
    known = built_in(Call(tool, {}, server or None))
    for values in islice(product(*choices), _MAX_EXAMPLES):
        given = dict(zip(rule.when, values, strict=True))
        if known and known.subject and not given.keys() & set(known.subject):
            return  # its risk depends on an argument that the rule leaves open
        texts = [value for value in values if isinstance(value, str) and value != "*"]
        if known and not texts:
            continue
        arguments = {key: _mildest(value) for key, value in given.items()}
        example = f"`{texts[0]}`" if known else f"`{rule.tool}`"
        yield Call(tool, arguments, server or None, {"cwd": _PROJECT}), example


def _mildest(value: Any) -> Any:
    return value.removesuffix(" *").replace("*", "x") if isinstance(value, str) else value


def _number_within(bounds: Bounds) -> Any:
    edges = [it for it in (bounds.above, bounds.below, bounds.at_least, bounds.at_most) if it is not None]
    between = ((low + high) / 2 for low in edges for high in edges)
    candidates = (*between, *(edge + step for edge in edges for step in (-1, 1)))
    return next((number for number in candidates if number in bounds), None)
