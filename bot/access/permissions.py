"""Who may decide or see a request, by the config as it is now."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from bot.app import App
from bot.config.model import Agent, Config, Rule
from storage.models import Request, Token


class Approvers(NamedTuple):
    approvers: tuple[str, ...]  # people and groups
    quorum: int


def approvers_of(config: Config, request: Request) -> Approvers:
    terms, agent = request.terms, config.agents.get(request.agent)
    if agent is None:
        return Approvers((), terms.quorum)
    if request.flow:
        flow = config.flows.get(request.flow)
        return (
            Approvers(flow.approvers, max(flow.quorum, terms.quorum)) if flow else Approvers((), terms.quorum)
        )
    rule = next((rule for rule in agent.rules if rule_key(rule) == terms.rule), None) if terms.rule else None
    quorum = (rule and rule.quorum.get(request.risk)) or agent.quorum.get(request.risk, 1)
    own = rule.approvers if rule else terms.approvers
    if own and terms.rule and not rule:  # its rule has been rewritten: those count whom some rule still names
        named = {name for it in agent.rules for name in it.approvers}
        return Approvers(tuple(name for name in own if name in named), max(quorum, terms.quorum))
    fired = [step for step in agent.escalate if request.created_at + step.after <= (request.stepped_at or 0)]
    added = [name for step in fired for name in step.approvers]
    return Approvers(own or tuple(dict.fromkeys([*agent.approvers, *added])), max(quorum, terms.quorum))


def rule_key(rule: Rule) -> str:
    """Names a rule by what it matches, which outlives a change to its approvers or its line."""
    return hashlib.sha256(
        repr((rule.tool, rule.server, rule.when, bool(rule.approvers))).encode()
    ).hexdigest()[:12]


def is_self_approval(agent: Agent, requester: str | None, person: str) -> bool:
    return not agent.self_approval and person == requester


def can_grant(app: App, request: Request, person: str) -> bool:
    """Only one who could approve the agent's later calls may let them run: no admin, nor one escalated to."""
    agent = app.config.agents.get(request.agent)
    approves = agent and app.membership.includes(app.config, agent.approvers, person)
    return bool(agent and approves and not is_self_approval(agent, request.requester, person))


def can_decide(app: App, request: Request, person: str) -> bool:
    return app.membership.includes(app.config, approvers_of(app.config, request).approvers, person)


def sees_all(config: Config, person: str) -> bool:
    listed = config.people.get(person)
    return bool(listed and (listed.admin or listed.auditor))


def can_see(app: App, request: Request, person: str) -> bool:
    return sees_all(app.config, person) or can_decide(app, request, person)


def owns(token: Token, request: Request) -> bool:
    return token.kind == "agent" and (token.subject, token.instance) == (request.agent, request.instance)


def agents_of(app: App, person: str) -> list[str]:
    """The agents of which a person might be asked to decide some request."""
    config = app.config
    return [
        agent.name
        for agent in config.agents.values()
        if app.membership.includes(config, _everyone(config, agent), person)
    ]


def approvals_of(app: App, request: Request, choice: str | None = None) -> list[str]:
    """Who has approved, and still may."""
    return [
        vote.person
        for vote in request.votes
        if choice in (None, vote.choice) and can_decide(app, request, vote.person)
    ]


def disagree(request: Request) -> bool:
    return len({vote.choice for vote in request.votes}) > 1


def waiting_for(config: Config, request: Request) -> list[str]:
    """The people, and platforms' groups, whose answer would count."""
    if request.status != "pending":
        return []
    names: list[str] = []
    for name in approvers_of(config, request).approvers:
        group = config.groups.get(name)
        names += [*group.people, *([name] if group.accounts else [])] if group else [name]
    voted = set() if disagree(request) else {vote.person for vote in request.votes}
    return [
        name
        for name in dict.fromkeys(names)
        if name not in voted and not is_self_approval(config.agents[request.agent], request.requester, name)
    ]


def _everyone(config: Config, agent: Agent) -> Sequence[str]:
    flows = [flow for flow in config.flows.values() if flow.agents is None or agent.name in flow.agents]
    lists = [step.approvers for step in agent.escalate] + [rule.approvers for rule in agent.rules]
    return [
        *agent.approvers,
        *(name for names in lists + [flow.approvers for flow in flows] for name in names),
    ]
