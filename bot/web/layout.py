"""What surrounds each page of a signed-in person: the navigation, the count and the vault's banner."""

import hashlib
from collections.abc import Callable
from typing import Any, NamedTuple

from aiohttp import web

from bot.access import roles, visibility
from bot.access.permissions import sees_all
from bot.requests import limits
from bot.web.rendering import html, render
from bot.web.request_context import Visit
from storage import heartbeats, overrides
from storage.engine.transaction import Transaction
from storage.listing import Filter, Page
from storage.models import Request

MAX_COUNTED = 99


class Waiting(NamedTuple):
    newest: list[Request]
    label: str  # how many, as it is shown, so empty for none
    more: bool  # whether there may be others than `newest`


async def page(visit: Visit, template: str, load: Callable[[Transaction], dict[str, Any]]) -> web.Response:
    """Reads and renders on another thread, so that agents never wait for a page."""
    app, person = visit.app, visit.person

    def unit(tx: Transaction) -> str:
        own = {"stamp": stamp(tx, visit), **load(tx)}
        admin = roles.is_admin(app.config, person)
        frame = {
            "now": tx.now,
            "waiting": waiting(tx, visit),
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


def waiting(tx: Transaction, visit: Visit) -> Waiting:
    def load() -> Waiting:
        config = visit.app.config
        newest, before = search(tx, visit, MAX_COUNTED, status="pending")
        if before and sees_all(config, visit.person):
            return Waiting(newest, f"{sum(limits.pending(tx, name) for name in config.agents):,}", True)
        return Waiting(newest, f"{len(newest)}+" if before else str(len(newest) or ""), bool(before))

    return tx.memo("waiting", load)


def stamp(tx: Transaction, visit: Visit, *more: object) -> str:
    """Changes when a page's `data-live` parts may have, which tells the script to fetch them again."""
    app = visit.app
    said = [permit.id for permit in overrides.live(tx)]
    health = sorted((server.id, server.health) for server in heartbeats.live(tx))
    state = app.config.revision, app.vault.problem, sorted(app.vault.values), said, health, more
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]
