"""The first start on a backup. What was open in it may have been decided, spent and run since."""

import logging
import math
import re

from bot.app import SERVER, App
from bot.requests import outbox
from bot.requests.resolve import cancel_if_pending
from storage import audit, cursors, requests
from storage.engine.transaction import Transaction
from storage.maintenance import restoring

log = logging.getLogger(__name__)

NOTE = "The server was restored from a backup, so this may already have run. Ask again if it has not."
# Old cards still show the numbers given out since the backup. They are unknown, so we skip more than enough.
NUMBERS_A_SECOND = 100
ROUNDED_TO = 10_000


async def finish_restore(app: App) -> None:
    if cancelled := await app.db.write(lambda tx: _finish(tx, app)):
        log.warning(
            "This home is a restored backup. %d pending or unspent requests are cancelled.", cancelled
        )


def _finish(tx: Transaction, app: App) -> int:
    backed_up_at = restoring.BACKED_UP_AT.get(tx) or _from_instructions(tx, app)
    if backed_up_at is None:
        return 0
    restoring.BACKED_UP_AT.drop(tx)
    cursors.forget_all(tx)  # or every command since the backup would be carried out again
    still_open = restoring.still_open(tx)
    for request in still_open:
        cancel_if_pending(tx, app, request, "restore", NOTE)
        if request.status == "approved":
            requests.change(tx, request, status="cancelled", cause="restore", decided_by=None, note=NOTE)
            audit.record(tx, "request.cancelled", SERVER, request.number, cause="restore", note=NOTE)
            outbox.refresh_cards(tx, request)
    possible = requests.last_number(tx) + abs(tx.now - backed_up_at) * NUMBERS_A_SECOND
    last = (math.ceil(possible / ROUNDED_TO) + 1) * ROUNDED_TO
    restoring.continue_numbers_after(tx, last)
    audit.record(tx, restoring.RESTORED, SERVER, next_number=last + 1)
    return len(still_open)


def _from_instructions(tx: Transaction, app: App) -> float | None:
    """A backup of release 0.1.0 has no mark in its database, but its instructions name its last event."""
    file = app.settings.home / "RESTORE.txt"
    head = re.search(r"audit event (\d+):(\w+)", file.read_text(errors="replace")) if file.exists() else None
    return restoring.unused_since(tx, int(head[1]), head[2]) if head else None
