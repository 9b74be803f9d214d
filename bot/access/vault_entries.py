"""Changes to the vault, each with its audit event. Values never reach the log."""

import base64
import binascii
import os
import re
from collections.abc import Mapping
from difflib import get_close_matches

from adapters import PLATFORMS
from bot.access import roles
from bot.access.actors import Actor
from bot.app import OWN_SECRETS, WEBHOOK_SECRET, App
from bot.config.model import VAULT_NAME
from bot.errors import invalid
from storage import audit
from storage.engine.transaction import Transaction
from storage.vault import SHARED, entries

KNOWN = {secret.name: secret for platform in PLATFORMS.values() for secret in platform.secrets}


def set_secret(tx: Transaction, app: App, name: str, scope: str, value: str, actor: Actor) -> None:
    roles.require(tx, app, actor, scope in roles.vault_scopes(app, actor.name))
    value = value.strip().removeprefix("\ufeff")
    check_name(app, name, scope)
    _check_value(name, value)
    app.vault.put(tx, name, scope, value)
    audit.record(tx, "vault.set", actor.name, name=name, agent=scope or None)
    if (name, scope) == (WEBHOOK_SECRET, SHARED):
        _remove_generated(tx, app, actor)


def _remove_generated(tx: Transaction, app: App, actor: Actor) -> None:
    """An agent's own signing secret overrides the shared one, which only a person's choice should do."""
    targets = {}  # by scope: what its latest secret was generated for, if it was
    for facts in audit.facts_of_kind(tx, "vault.set"):
        if facts["name"] == WEBHOOK_SECRET:
            target = facts.get("generated_for", "")
            targets[facts.get("agent", _scope(target))] = target
    for scope, target in targets.items():
        if target.startswith("agent:") and app.vault.remove(tx, WEBHOOK_SECRET, scope):
            audit.record(tx, "vault.removed", actor.name, name=WEBHOOK_SECRET, agent=scope)


def remove_secret(tx: Transaction, app: App, name: str, scope: str, actor: Actor) -> None:
    # An admin may also remove a flow's entry, or one that a removed agent left behind.
    allowed = roles.is_admin(app.config, actor.name) or scope in roles.vault_scopes(app, actor.name)
    roles.require(tx, app, actor, allowed)
    if not any((entry.name, entry.scope) == (name, scope) for entry in entries(tx)):
        raise invalid(f"The vault has no {f'{name} for {scope}' if scope else f'shared {name}'}.")
    app.vault.remove(tx, name, scope)
    audit.record(tx, "vault.removed", actor.name, name=name, agent=scope or None)


def unlock(tx: Transaction, app: App, stretched: bytes, actor: Actor) -> None:
    roles.require(tx, app, actor, roles.is_admin(app.config, actor.name))
    app.vault.unlock(tx, stretched)
    audit.record(tx, "vault.unlocked", actor.name)


def stored_signing_secret(app: App, target: str) -> str | None:
    return _signing_secret_in(app.vault.values, target)


def signing_secret(tx: Transaction, app: App, target: str, actor: str) -> str:
    """The secret for a webhook's target, generated if there is none."""
    # Not the values in memory: another process may just have generated it.
    if secret := _signing_secret_in(app.vault.read(tx).values, target):
        return secret
    secret = "whsec_" + base64.b64encode(os.urandom(32)).decode()
    app.vault.put(tx, WEBHOOK_SECRET, _scope(target), secret)
    audit.record(tx, "vault.set", actor, name=WEBHOOK_SECRET, generated_for=target)
    return secret


def _signing_secret_in(values: Mapping[tuple[str, str], str], target: str) -> str | None:
    """An agent's own or the shared one; a flow's own."""
    shared = values.get((WEBHOOK_SECRET, SHARED)) if target.startswith("agent:") else None
    return values.get((WEBHOOK_SECRET, _scope(target)), shared)


def _scope(target: str) -> str:
    return target.removeprefix("agent:")


def check_name(app: App, name: str, scope: str) -> None:
    if not VAULT_NAME.fullmatch(name):
        raise invalid(f"A name is in capitals, such as {', '.join(OWN_SECRETS)}.", "invalid_name")
    if scope != SHARED and scope not in app.config.agents:
        raise invalid(
            f"There is no agent {scope}. The agents are: {', '.join(app.config.agents)}.", "invalid_name"
        )
    close = get_close_matches(name, OWN_SECRETS, n=1, cutoff=0.85)
    if close and close != [name]:
        raise invalid(f"nodgate reads no {name}. Did you mean {close[0]}?", "invalid_name")


def _check_value(name: str, value: str) -> None:
    if not value:
        raise invalid("The value is empty.", "invalid_value")
    if name in KNOWN and not re.fullmatch(KNOWN[name].pattern, value):
        raise invalid(
            f"That does not look like a {KNOWN[name].title}. Paste it alone, without quotes.", "invalid_value"
        )
    if name == WEBHOOK_SECRET and not _is_signing_secret(value):
        raise invalid(
            "A signing secret is `whsec_` and then at least 24 random bytes in base64.", "invalid_value"
        )


def _is_signing_secret(value: str) -> bool:
    try:
        return len(base64.b64decode(value.removeprefix("whsec_"), validate=True)) >= 24
    except (binascii.Error, ValueError):
        return False
