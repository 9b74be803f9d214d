"""Keeps the search index up to date. A search reads whatever the index does not cover yet."""

from functools import partial

from bot.app import App
from storage import search

INTERVAL = 5
FLOOD = 100 * INTERVAL  # requests between two looks
MAX_POSTPONED = 5  # segments


class Indexer:
    def __init__(self, app: App) -> None:
        self._db = app.db
        self._latest = 0

    async def catch_up(self) -> None:
        """Indexing would slow a flood of requests down, so it waits for the end of a short one."""
        db = self._db
        outdated, latest = await db.read(lambda tx: (search.outdated(tx), search.latest_request(tx)))
        flooded, self._latest = latest - self._latest > FLOOD, latest
        for number in outdated[MAX_POSTPONED:] if flooded else outdated:
            segment = await db.read(partial(search.build, segment=number))
            await db.write(partial(search.save, segment=segment), bulk=True)
