"""What surrounds each page of a signed-in person: the navigation, the count and the vault's banner."""

import hashlib
from collections.abc import Callable
from itertools import islice
from typing import Any

from aiohttp import web

from bot.access import roles, visibility
from bot.access.permissions import sees_all
from bot.ops import health
from bot.web.rendering import html, render
from bot.web.request_context import Visit
from storage import heartbeats, overrides
from storage.engine.transaction import Transaction
from storage.listing import Filter, Page

MAX_COUNTED = 999


async def page(visit: Visit, template: str, load: Callable[[Transaction], dict[str, Any]]) -> web.Response:
    """Reads and renders on another thread, so that agents never wait for a page."""
    app, person = visit.app, visit.person

    def unit(tx: Transaction) -> str:
        own = {"etag": etag(tx, visit), **load(tx)}
        admin = roles.is_admin(app.config, person)
        frame = {
            "now": tx.now,
            "waiting": waiting_count(tx, visit),
            "is_admin": admin,
            "oversees": bool(roles.overseen_agents(app, person)),
            "administers": bool(sees_all(app.config, person) or roles.vault_scopes(app, person)),
            "vault_problem": app.vault.problem,
            "has_passphrase": bool(admin and app.vault.problem and app.vault.has_passphrase(tx)),
        }
        return render(visit, template, **frame, **own)

    return html(await app.db.read(unit))


def search(tx: Transaction, visit: Visit, limit: int, agent: str | None = None, **where: Any) -> Page:
    return visibility.page(tx, visit.app, visit.actor, Filter([agent] if agent else None, **where), limit)


def waiting_count(tx: Transaction, visit: Visit) -> str:
    """As it is shown, so empty for none."""
    count = len(list(islice(visibility.waiting(tx, visit.app, visit.actor, Filter()), MAX_COUNTED + 1)))
    return f"{MAX_COUNTED}+" if count > MAX_COUNTED else str(count or "")


def etag(tx: Transaction, visit: Visit, *more: object) -> str:
    """Changes when a page's `data-live` parts may have, which tells the script to fetch them again."""
    app = visit.app
    in_force = [override.id for override in overrides.live(tx)]
    servers = sorted((server.id, server.health) for server in heartbeats.live(tx))
    trouble = health.read(tx, app).trouble if sees_all(app.config, visit.person) else None
    state = app.config.revision, app.vault.problem, sorted(app.vault.values), in_force, servers, trouble, more
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]
