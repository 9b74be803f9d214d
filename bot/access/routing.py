"""Which channels an agent's requests go to."""

from bot.config.model import Agent, Channel, Config, Flow, Rule, Step
from storage.models import Request


def channels_in(config: Config, platform: str, chat: str) -> list[Channel]:
    """Several channels may name one chat, or topics of it."""
    return [it for it in config.channels.values() if (it.platform, it.chat) == (platform, chat)]


def routes(config: Config, agent: Agent) -> set[str]:
    """Every channel that one of an agent's requests may go to."""
    routers: list[Rule | Step | Flow] = [*agent.rules, *agent.all_steps, *config.flows.values()]
    return {*agent.channels, *(name for router in routers for name in router.channels or ())}


def route_of(config: Config, request: Request) -> tuple[str, ...]:
    """A request's channels, those that take no cards included. Empty if its route has changed since."""
    agent, terms = config.agents.get(request.agent), request.terms
    if agent is None:
        return ()
    router = config.flows.get(request.flow or "") or agent.rule_with_id(terms.rule)
    route = router.channels if router and router.channels is not None else agent.channels
    same = set(terms.channels) == {name for name in route if config.channels[name].cards}
    return route if same or not (terms.rule or request.flow) else ()
