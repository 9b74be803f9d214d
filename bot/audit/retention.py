"""Erases what has had its time. The masked record and the audit chain are kept for good."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from bot.app import SERVER, App
from bot.config.model import DAY, HOUR, MINUTE
from storage import audit, kv, overrides
from storage.engine.transaction import Transaction
from storage.maintenance import retention
from storage.maintenance.retention import Stale
from storage.vault import SHARED

BATCH_SIZE = 500
ORIGINALS_AT_ONCE = 20  # each may be 4 MiB
REPLAY_TTL = 7 * DAY  # past its deadline, for which an Idempotency-Key is compared with the original
SEARCHED = "retention searched"  # while this mark lasts, no server searches the history again

Removal = Callable[[Transaction, Stale, Sequence[Any]], None]


async def sweep(app: App) -> None:
    def unit(tx: Transaction) -> bool:
        overrides.sweep(tx)
        return kv.sweep(tx, BATCH_SIZE) == BATCH_SIZE

    while await app.db.write(unit, bulk=True):
        pass
    if not await app.db.read_on_loop(lambda tx: kv.get(tx, SEARCHED)):
        await _sweep_history(app)


async def _sweep_history(app: App) -> None:
    db, now = app.db, app.clock.now()
    ended = retention.Ended(now - app.config.retention, now - REPLAY_TTL)
    for stale in (
        retention.finished_webhooks(ended),
        retention.finished_messages(ended),
        # Not at once: the agent may be missing only from this replica's config, or only for a moment.
        retention.stranded_messages([SHARED, *app.config.agents], now - HOUR),
        retention.lapsed_tokens(now - DAY),
    ):
        await _clear(app, stale, retention.remove, BATCH_SIZE)
    await _clear(app, retention.originals(ended), _erase, ORIGINALS_AT_ONCE)
    gone = not db.is_sqlite or await db.read(lambda _: retention.empty_journal(db.engine))
    await db.write(lambda tx: kv.put(tx, SEARCHED, until=now + (HOUR if gone else MINUTE)), bulk=True)


async def _clear(app: App, stale: Stale, remove: Removal, at_once: int) -> None:
    while keys := await app.db.read(partial(retention.find, stale=stale, limit=50 * at_once)):
        for start in range(0, len(keys), at_once):
            batch = keys[start : start + at_once]
            await app.db.write(lambda tx: remove(tx, stale, batch), bulk=True)  # noqa: B023


def _erase(tx: Transaction, stale: Stale, keys: Sequence[int]) -> None:
    for number in retention.erase(tx, stale, keys):
        audit.record(tx, "request.erased", SERVER, number)
