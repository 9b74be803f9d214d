"""Who sees which requests: `can_see` for one that is at hand, and `narrowed` for a query."""

from collections.abc import Iterator
from dataclasses import replace

from bot.access import actors
from bot.access.actors import Actor
from bot.access.permissions import agents_of, can_decide, sees_all
from bot.app import App
from bot.errors import no_such_request
from storage import listing, requests
from storage.engine.transaction import Transaction
from storage.listing import Filter
from storage.models import Request, Token


def can_see(app: App, request: Request, actor: Actor) -> bool:
    if actor.token and actor.token.kind == "agent":
        return owns(actor.token, request)
    return actor.owns_home or sees_all(app.config, actor.name) or can_decide(app, request, actor.name)


def owns(token: Token, request: Request) -> bool:
    """A token that was issued for a person reaches only that person's requests."""
    return is_from_agent_of(token, request) and token.person in (None, request.requester)


def is_from_agent_of(token: Token, request: Request) -> bool:
    """Whether a request came from this very agent and instance, and not an earlier one of that name."""
    same_name = (token.kind, token.subject, token.instance) == ("agent", request.agent, request.instance)
    return same_name and request.number > token.after_request


def narrowed(app: App, actor: Actor, where: Filter) -> Filter:
    """Leaves out what the actor surely cannot see. `can_see` has the last word on each request."""
    if (token := actor.token) and token.kind == "agent":
        agents, after = [token.subject], max(where.after, token.after_request)
        where = replace(where, instance=token.instance or "", requester=token.person, after=after)
    elif actor.owns_home or sees_all(app.config, actor.name):
        return where
    else:
        agents = agents_of(app, actor.name)
    return replace(where, agents=[it for it in agents if where.agents is None or it in where.agents])


def get(tx: Transaction, app: App, actor: Actor, key: str | int) -> Request:
    """By id or number. A request that the actor may not see does not exist for them."""
    actors.check(tx, app, actor)
    request = requests.get(tx, key)
    if request is None or not can_see(app, request, actor):
        raise no_such_request()
    return request


def page(tx: Transaction, app: App, actor: Actor, where: Filter, limit: int) -> listing.Page:
    """Newest first."""
    actors.check(tx, app, actor)
    return listing.page(tx, narrowed(app, actor, where), limit, lambda it: can_see(app, it, actor))


def waiting(tx: Transaction, app: App, actor: Actor, where: Filter) -> Iterator[Request]:
    """All that can still be answered, oldest first."""
    found = listing.pending(tx, narrowed(app, actor, where))
    return (it for it in found if it.deadline_at > tx.now and can_see(app, it, actor))


def latest_ended(tx: Transaction, app: App, actor: Actor, where: Filter) -> list[Request]:
    return [it for it in listing.latest_ended(tx, narrowed(app, actor, where)) if can_see(app, it, actor)]
