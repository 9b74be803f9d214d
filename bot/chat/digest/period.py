"""The time that a digest covers. Each starts where the last one ended, so nothing is counted twice."""

from collections import Counter
from collections.abc import Collection
from typing import Self

from msgspec import Struct

from bot.config.model import DAY
from storage.engine.transaction import Transaction
from storage.reports import summaries
from storage.reports.summaries import Tally
from storage.stats import SLOT


class Edge(Struct, frozen=True):
    """Tallies go by the quarter hour, so a moment within one keeps what that one had counted by then."""

    at: float
    counted: tuple[Tally, ...] = ()

    @classmethod
    def now(cls, tx: Transaction) -> Self:
        slot = cls(tx.now).slot
        return cls(tx.now, tuple(summaries.totals(tx, None, slot, slot + SLOT)))

    @property
    def slot(self) -> int:
        return int(self.at // SLOT) * SLOT


class Period(Struct, frozen=True):
    start: Edge
    end: Edge

    @classmethod
    def last_day(cls, tx: Transaction) -> Self:
        return cls(Edge(Edge(tx.now - DAY).slot), Edge.now(tx))

    def tallies(self, tx: Transaction, agents: Collection[str]) -> list[Tally]:
        """To be added up: some are negative."""
        whole = summaries.totals(tx, agents, self.start.slot, self.end.slot)
        return whole + [tally for _slot, tally in self._corrections(agents)]

    def by_slot(self, tx: Transaction, agents: Collection[str]) -> Counter[tuple[int, str]]:
        """Counts by slot and result."""
        whole = summaries.by_slot(tx, agents, self.start.slot, self.end.slot)
        counts = Counter({(slot, result): count for slot, result, count in whole})
        for slot, tally in self._corrections(agents):
            counts[slot, tally.result] += tally.requests
        return +counts

    def _corrections(self, agents: Collection[str]) -> list[tuple[int, Tally]]:
        return [
            (edge.slot, Tally(agent, result, sign * count, sign * seconds))
            for sign, edge in ((-1, self.start), (1, self.end))
            for agent, result, count, seconds in edge.counted
            if agent in agents
        ]
