"""Queues for each channel one digest a period. The schedule is stored, so restarts and replicas share it."""

import math
from datetime import datetime
from itertools import product

import msgspec
from cronsim import CronSim
from msgspec import Struct

from bot.access.readers import agents_for, place_of
from bot.app import App
from bot.chat.digest.message import post_to_channel
from bot.chat.digest.period import WEEK, Edge, Period
from bot.config.model import Channel
from storage import kv, messages
from storage.engine.transaction import Transaction

NEVER = 1e12


class Plan(Struct, frozen=True):
    timing: str  # the cron line and the zone
    due: float
    start: Edge
    last: str | None = None  # the key of the digest before


class Next(Struct, frozen=True):
    """The earliest time that a digest is due, and the settings that this follows from."""

    due: float
    revision: str


NEXT = kv.Value("next digest", Next)
PLANS = kv.Value("digest plans", dict[str, Plan])


def destinations(app: App) -> dict[str, Channel]:
    """By place. Without `digest.channels` that is all of them, less the card channels that no agent lists."""
    config = app.config
    names = config.digest.channels if config.digest else tuple(config.channels)
    chosen = len(names) < len(config.channels)
    channels = (config.channels[name] for name in reversed(names))
    return {place_of(it): it for it in channels if chosen or not it.cards or agents_for(app, it)}


async def send_if_due(app: App) -> None:
    coming = await app.db.read_on_loop(NEXT.get)
    if coming is None and app.config.digest is None:
        return
    if coming is None or coming.revision != app.config.revision or coming.due <= app.clock.now():
        await app.db.write(lambda tx: _advance(tx, app))


def _advance(tx: Transaction, app: App) -> None:
    config, before = app.config, PLANS.get(tx) or {}
    if config.digest is None:
        NEXT.drop(tx)
        PLANS.drop(tx)
        return
    now, plans = Edge.now(tx), {}
    for (place, channel), weekly in product(destinations(app).items(), (False, True)):
        if not (cron := config.digest.weekly if weekly else config.digest.cron):
            continue
        key, due = f"{place} weekly" if weekly else place, _next(cron, channel, tx.now)
        timing = f"{cron} {channel.timezone}"
        # The first weekly one covers a whole week too.
        plan = before.get(key) or Plan(
            timing, due, Edge(Edge(min(due - WEEK, tx.now)).slot) if weekly else now
        )
        if plan.due <= tx.now:
            period = Period(_withdraw_unsent(tx, plan.last) or plan.start, now)
            plan = Plan(timing, due, now, post_to_channel(tx, app, channel, period, plan.due).key)
        plans[key] = plan if plan.timing == timing else Plan(timing, due, plan.start, plan.last)
    PLANS.put(tx, plans)
    NEXT.put(tx, Next(min((plan.due for plan in plans.values()), default=NEVER), config.revision))


def _next(cron: str, channel: Channel, now: float) -> float:
    # In the hour that autumn repeats, cronsim may first name a time in the earlier pass.
    times = (
        it.timestamp() for it in CronSim(cron, datetime.fromtimestamp(math.floor(now), channel.timezone))
    )
    return next((time for time in times if time > now), NEVER)


def _withdraw_unsent(tx: Transaction, key: str | None) -> Edge | None:
    """A digest that never arrived gives its period to the next, so that they do not pile up."""
    message = messages.get(tx, key) if key else None
    if message is None or message.sent_at or (message.leased and (message.due_at or 0) > tx.now):
        return None
    messages.change(tx, message, due_at=None, leased=False)
    return msgspec.convert(message.data["period"], Period).start
