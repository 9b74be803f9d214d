"""What happened in a period, as far as its readers may know it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from bot.access.readers import Readers
from bot.chat.digest.period import WEEK, Edge, Period
from bot.config.model import DAY
from bot.ops import health
from bot.ops.health import Trouble
from bot.replay.suggestions import Suggestion, suggest
from bot.requests.kinds import kind_of
from storage import audit, listing, overrides
from storage.engine.transaction import Transaction
from storage.models import Override, Request
from storage.reports import endings, summaries
from storage.reports.endings import Count, Span
from storage.reports.summaries import Found, Search

MAX_READ = 200  # requests, for each list that is searched
ASKED = ("approved", "denied", "expired", "cancelled")
MIN_USUAL_DAYS = 3


@dataclass(frozen=True, slots=True)
class Facts:
    period: Period
    now: float
    waiting: list[Request]  # high risk first, then the nearest deadline
    counts: list[Count]
    by_agent: dict[str, Counter[str]]  # the busiest first, then by result
    usual: float | None  # how many requests ask a person on a usual day
    notable: list[Request]
    failed: Found
    unspent: Found
    overrides: list[Override]
    trouble: list[Trouble]
    suggestion: Suggestion | None
    head: str  # of the audit chain, as `nodgate audit verify --head` takes it

    @property
    def totals(self) -> Counter[str]:
        return sum(self.by_agent.values(), Counter())

    @property
    def quiet(self) -> bool:
        return not (self.waiting or self.by_agent or self.notable or self.failed.total or self.trouble)


def gather(tx: Transaction, readers: Readers, period: Period) -> Facts:
    app, agents = readers.app, readers.agents

    def shown(found: Found) -> Found:
        seen = _visible(tx, readers, found.first)
        unread = found.total - len(found.first)
        if readers.sees_everything:
            return Found(seen, len(seen) + unread, found.partial)
        return Found(seen, len(seen), found.partial or unread > 0)

    counts = _counts(tx, readers, period)
    by_agent: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for count in counts:
        by_agent[count.agent][count.result] += count.requests
    busiest = sorted(by_agent.items(), key=lambda item: (-item[1].total(), item[0]))

    pending = [it for it in listing.pending(tx, listing.Filter(agents)) if it.deadline_at > tx.now]
    search = Search(agents, period.start.at, period.end.at, MAX_READ)
    unspent = summaries.answered(tx, search, lambda it: it.status == "approved" and it.consumed_at is None)
    seq, link = audit.head(tx)
    return Facts(
        period,
        tx.now,
        sorted(readers.requests(tx, pending), key=lambda it: (it.risk != "high", it.deadline_at)),
        counts,
        {agent: +results for agent, results in busiest if +results},
        _usual(tx, readers, period),
        _visible(tx, readers, endings.notable(tx, _span(readers, period))),
        shown(summaries.failed(tx, search)),
        shown(unspent),
        [override for override in overrides.live(tx) if readers.see_override(override)],
        [trouble for trouble in health.read(tx, app).trouble if readers.see_trouble(trouble.to)],
        next(suggest(tx, app, agents, MAX_READ, lambda found: readers.requests(tx, found)), None),
        f"{seq}:{link[:32]}" if seq else "",
    )


def _counts(tx: Transaction, readers: Readers, period: Period, *, asked_only: bool = False) -> list[Count]:
    """Tallies are quick, but do not know where a request was routed."""
    if readers.sees_everything:
        return period.tallies(tx, readers.agents)

    def visible(found: Sequence[Request]) -> list[Request]:
        return readers.requests(tx, [it for it in found if kind_of(it).is_tool_call])  # as the tallies count

    return list(endings.counted(tx, _span(readers, period), visible, asked_only=asked_only))


def _usual(tx: Transaction, readers: Readers, period: Period) -> float | None:
    """The median of the seven days before, leaving out those on which nobody was asked."""
    end = period.start.slot
    days: Counter[int] = Counter()
    for count in _counts(tx, readers, Period(Edge(end - WEEK), Edge(end)), asked_only=True):
        if count.result in ASKED:
            days[int((count.at - end) // DAY)] += count.requests
    return median(days.values()) if len(days) >= MIN_USUAL_DAYS else None


def _span(readers: Readers, period: Period) -> Span:
    waits = (agent.max_wait for agent in readers.app.config.agents.values())
    return Span(readers.agents, period.start.at, period.end.at, max(WEEK, *waits, 0) + period.seconds)


def _visible(tx: Transaction, readers: Readers, found: Sequence[Request]) -> list[Request]:
    return readers.requests(tx, [it for it in found if kind_of(it).is_agents_work])
