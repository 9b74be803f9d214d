"""Adding a person or an agent to the config."""

import time
from collections.abc import Collection
from typing import Any

from bot.app import App
from bot.config import changes
from bot.config.changes import Change
from bot.config.load import load_config
from bot.config.model import Config
from bot.errors import invalid
from bot.requests import leavers
from bot.setup import servers
from storage import overrides, revisions
from storage.engine.transaction import Transaction
from storage.heartbeats import SILENCE

RELOAD_TIME = 2


def add_person(app: App, name: str) -> None:
    _check_new(name, app.config.people)
    app.db.write_now(lambda tx: leavers.follow_config(tx, app))
    app.config = changes.make(
        app.settings.config, lambda config: [] if name in config.people else [Change(("people", name), {})]
    )


def add_agent(app: App, name: str, keys: dict[str, Any]) -> None:
    def plan(config: Config) -> list[Change]:
        if name in config.agents:
            raise invalid(f"There is an agent {name} already. For a token, run `nodgate token agent {name}`.")
        _check_new(name, config.agents)
        return [Change(("agents", name), keys)]

    def forget(tx: Transaction) -> None:
        leavers.follow_config(tx, app)
        for override in overrides.of_agent(tx, name):  # an earlier holder's pause or mode
            overrides.remove(tx, override)

    plan(app.config)
    app.db.write_now(forget)
    app.config = changes.make(app.settings.config, plan)


def wait_until_loaded(app: App) -> bool:
    """False if a running server has not taken up the config as it is here."""
    give_up_at = time.monotonic() + SILENCE + 1  # by then a killed server no longer counts
    while running := servers.running(app.db):
        loaded = [kept.revision for kept in app.db.read_now(revisions.latest)]
        if loaded == [load_config(app.settings.config).revision]:
            if len(running) > 1:  # that was the first of them
                time.sleep(RELOAD_TIME)
            break
        if time.monotonic() > give_up_at:
            return False
        time.sleep(0.05)
    return True


def _check_new(name: str, names: Collection[str]) -> None:
    for other in names:
        if other.casefold() == name.casefold():
            raise invalid(f"The config has {other}. Write it the same way, or choose another name.")
