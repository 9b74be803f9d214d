"""Who may decide a request, by the config as it is now."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.app import App
from bot.config.model import Agent, Config
from storage.models import Request


class Approvers(NamedTuple):
    approvers: tuple[str, ...]  # people and groups
    quorum: int


def approvers_of(config: Config, request: Request) -> Approvers:
    """The quorum is the stored one, which `recheck` raises when the config does."""
    return Approvers(_names(config, request), request.terms.quorum)


def _names(config: Config, request: Request) -> tuple[str, ...]:
    terms, agent = request.terms, config.agents.get(request.agent)
    if agent is None:
        return ()
    if request.flow:
        flow = config.flows.get(request.flow)
        return flow.approvers if flow else ()
    rule = agent.rule_with_id(terms.rule)
    own = rule.approvers if rule else terms.approvers
    if own and terms.rule and not rule:
        # Its rule has since been rewritten. An approver keeps their say only if some rule still names them.
        named = {name for it in agent.rules for name in it.approvers}
        return tuple(name for name in own if name in named)
    fired = [step for step in agent.escalate if request.created_at + step.after <= (request.stepped_at or 0)]
    return own or tuple(
        dict.fromkeys([*agent.approvers, *(name for step in fired for name in step.approvers)])
    )


def could_be_same(config: Config, one: str, other: str) -> bool:
    """Whether two names may be one human.

    A member of a messenger's user group who is not under `people` goes by `platform:id`. That may be the
    account of anyone whose account on that messenger we do not know.
    """
    if one == other or (one in config.people and other in config.people):
        return one == other
    return _platforms(config, one).isdisjoint(_platforms(config, other))


def _platforms(config: Config, person: str) -> set[str]:
    listed = config.people.get(person)
    return set(listed.accounts) if listed else {person.partition(":")[0]}


def is_self_approval(config: Config, request: Request, person: str) -> bool:
    """Whether the agent forbids approving one's own request, and this may be that."""
    agent, requester = config.agents.get(request.agent), request.requester
    return bool(agent and not agent.self_approval and requester and could_be_same(config, person, requester))


def can_approve(app: App, request: Request, person: str) -> bool:
    return can_decide(app, request, person) and not is_self_approval(app.config, request, person)


def can_grant(app: App, request: Request, person: str) -> bool:
    """Only someone who could approve the agent's later calls may let them run without asking.

    That leaves out admins, and people whom an escalation has brought in for one request.
    """
    return is_own_approver(app, request.agent, person) and not is_self_approval(app.config, request, person)


def is_own_approver(app: App, agent: str, person: str) -> bool:
    """Whether a person is among the agent's own `approvers`, and not only a rule's or an escalation's."""
    config = app.config
    return agent in config.agents and app.membership.includes(config, config.agents[agent].approvers, person)


def can_decide(app: App, request: Request, person: str) -> bool:
    return app.membership.includes(app.config, approvers_of(app.config, request).approvers, person)


def sees_all(config: Config, person: str) -> bool:
    listed = config.people.get(person)
    return bool(listed and (listed.admin or listed.auditor))


def agents_of(app: App, person: str) -> list[str]:
    """The agents of which a person might be asked to decide some request."""
    config = app.config
    return [
        agent.name
        for agent in config.agents.values()
        if app.membership.includes(config, _everyone(config, agent), person)
    ]


def approvals_of(app: App, request: Request, choice: str | None = None) -> list[str]:
    """The most people who have approved, still may, and are surely different humans."""
    config = app.config
    voters = [
        vote.person
        for vote in request.votes
        if choice in (None, vote.choice) and can_approve(app, request, vote.person)
    ]
    # Listed people all differ. So do those whose accounts on one messenger are known.
    listed = [it for it in voters if it in config.people]
    platforms = sorted({it.partition(":")[0] for it in voters if it not in config.people})
    known_there = [[it for it in voters if name in _platforms(config, it)] for name in platforms]
    return max([listed, *known_there], key=len)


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
        if name not in voted and (name in config.groups or not is_self_approval(config, request, name))
    ]


def _everyone(config: Config, agent: Agent) -> Sequence[str]:
    flows = [flow for flow in config.flows.values() if flow.agents is None or agent.name in flow.agents]
    lists = [step.approvers for step in agent.escalate] + [rule.approvers for rule in agent.rules]
    return [
        *agent.approvers,
        *(name for names in lists + [flow.approvers for flow in flows] for name in names),
    ]
