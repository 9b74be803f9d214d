"""What a person may look at and look after, beyond single requests."""

from bot.access import actors
from bot.access.actors import Actor, NotAllowed
from bot.access.permissions import can_decide, is_own_approver, sees_all
from bot.app import App
from bot.config.model import Config
from bot.i18n import N_
from storage.engine.transaction import Transaction
from storage.models import Request
from storage.vault import SHARED


def is_admin(config: Config, person: str) -> bool:
    return person in config.people and config.people[person].admin


def can_manage_agent(app: App, agent: str, person: str) -> bool:
    """An agent's own approvers may pause it, set its modes and revoke its grants. So may an admin."""
    return is_own_approver(app, agent, person) or (
        agent in app.config.agents and is_admin(app.config, person)
    )


def require_manager(tx: Transaction, app: App, actor: Actor, agent: str) -> None:
    actors.check(tx, app, actor)
    if not (actor.owns_home or can_manage_agent(app, agent, actor.name)):
        raise NotAllowed("not_allowed", N_("Only an approver of that agent can do this."), agent)


def overseen_agents(app: App, person: str) -> list[str]:
    """Whose policy, grants and totals a person may see. To approve for one rule or flow is not enough."""
    everything = sees_all(app.config, person)
    return [name for name in app.config.agents if everything or can_manage_agent(app, name, person)]


def vault_scopes(app: App, person: str) -> list[str]:
    """Where a person may set vault entries: an admin anywhere, an agent's owner for that agent."""
    config = app.config
    if is_admin(config, person):
        return [SHARED, *config.agents]
    return [
        name for name, agent in config.agents.items() if app.membership.includes(config, agent.owners, person)
    ]


def can_resend(app: App, request: Request, person: str) -> bool:
    return is_admin(app.config, person) or can_decide(app, request, person)


def require(tx: Transaction, app: App, actor: Actor, allowed: bool) -> None:
    actors.check(tx, app, actor)
    if not (actor.owns_home or allowed):
        raise NotAllowed("not_allowed", N_("Your role does not allow that."))
