"""Going away and coming back. Meanwhile a person's deputies have their say, and get their cards."""

from bot.access import actors
from bot.access.actors import Actor
from bot.access.permissions import can_use_say
from bot.app import App
from bot.requests import outbox
from storage import absences, audit, listing
from storage.engine.transaction import Transaction


def leave(tx: Transaction, app: App, actor: Actor, seconds: float) -> None:
    actors.check(tx, app, actor)
    absences.put(tx, actor.name, tx.now + seconds)
    deputies = app.config.people[actor.name].deputies
    audit.record(tx, "person.away", actor.name, until=tx.now + seconds, deputies=deputies, via=actor.via)
    for request in listing.pending(tx):
        if can_use_say(app, request, actor.name) and not request.terms.desk:
            outbox.post_to_deputies(tx, app, request)


def come_back(tx: Transaction, app: App, actor: Actor) -> bool:
    """False if they were not away."""
    actors.check(tx, app, actor)
    if was_away := actor.name in absences.read(tx):
        absences.put(tx, actor.name, 0)
        audit.record(tx, "person.back", actor.name, via=actor.via)
    return was_away
