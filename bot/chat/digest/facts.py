"""What happened in a period, as far as its readers may know it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import islice

from bot.access.readers import Readers
from bot.audit.suggestions import Suggestion, suggest
from bot.chat.digest.period import Period
from bot.ops import health
from bot.ops.health import Trouble
from bot.requests import limits
from storage import audit, listing, overrides
from storage.engine.transaction import Transaction
from storage.models import Override
from storage.reports import summaries
from storage.reports.summaries import Found, Glimpse, Search

MAX_READ = 200  # requests, for each list
SUGGESTIONS = 2


@dataclass(frozen=True, slots=True)
class Facts:
    period: Period
    now: float
    waiting: Found
    counts: dict[str, Counter[str]]  # by agent, the busiest first, then by result
    high_risk: Found
    failed: Found
    unspent: Found
    answer_time: float | None  # the mean
    permits: list[Override]
    trouble: list[Trouble]
    suggestions: list[Suggestion]
    head: str  # of the audit chain, as `nodgate audit verify --head` takes it

    @property
    def quiet(self) -> bool:
        return not (self.waiting.total or self.counts or self.failed.total or self.trouble)


def gather(tx: Transaction, readers: Readers, period: Period) -> Facts:
    app, agents = readers.app, readers.agents

    def shown(found: Found) -> Found:
        seen = readers.requests(tx, found.first)
        return Found(seen, found.total - len(found.first) + len(seen), found.partial)

    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    answers, seconds = 0, 0.0
    for tally in period.tallies(tx, agents):
        counts[tally.agent][tally.result] += tally.requests
        if tally.result in ("approved", "denied"):
            answers, seconds = answers + tally.requests, seconds + tally.seconds
    busiest = sorted(counts.items(), key=lambda item: (-item[1].total(), item[0]))

    oldest = list(
        islice(
            (it for it in listing.pending(tx, listing.Filter(agents)) if it.deadline_at > tx.now), MAX_READ
        )
    )
    pending = len(oldest) if len(oldest) < MAX_READ else sum(limits.pending(tx, name) for name in agents)
    search = Search(agents, period.start.at, period.end.at, MAX_READ)
    suggestions = suggest(tx, app, agents, MAX_READ, lambda found: readers.requests(tx, found))
    seq, link = audit.head(tx)
    return Facts(
        period,
        tx.now,
        shown(Found(oldest, pending)),
        {agent: +results for agent, results in busiest if +results},
        shown(summaries.answered(tx, search, lambda it: it.risk == "high")),
        shown(summaries.failed(tx, search)),
        shown(summaries.answered(tx, search, _is_unspent)),
        seconds / answers if answers > 0 else None,
        [permit for permit in overrides.live(tx) if readers.see_override(permit)],
        [trouble for trouble in health.read(tx, app).trouble if readers.see_trouble(trouble.to)],
        list(islice(suggestions, SUGGESTIONS)),
        f"{seq}:{link[:32]}" if seq else "",
    )


def _is_unspent(request: Glimpse) -> bool:
    return request.status == "approved" and request.consumed_at is None and request.kind != "test_card"
