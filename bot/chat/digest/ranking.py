"""Puts the requests that matter most first, and folds repeats."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal

from storage.models import Request

Repeats = list[Request]  # of one call with one ending, oldest first


def money_of(request: Request) -> tuple[Decimal, str]:
    amount, _space, currency = (request.money or "0").partition(" ")
    return Decimal(amount), currency


def ranked(requests: Iterable[Request]) -> list[Repeats]:
    """The largest sums, then high risk, then what people answered, then the most repeated."""
    alike: defaultdict[object, Repeats] = defaultdict(list)
    for it in requests:
        call = it.agent, it.server, it.tool, money_of(it) if it.money else (it.terms.place, it.terms.summary)
        alike[call, it.risk, it.status, it.asked, it.note if it.decided_by else None, it.outcome_note].append(
            it
        )
    # There are no exchange rates here, so a sum is weighed against the largest of its own currency.
    largest: defaultdict[str, Decimal] = defaultdict(Decimal)
    for repeats in alike.values():
        amount, currency = money_of(repeats[0])
        largest[currency] = max(largest[currency], amount)

    def weight(repeats: Repeats) -> tuple[Decimal, bool, Decimal, bool, int, int]:
        first, (amount, currency) = repeats[0], money_of(repeats[0])
        share = amount / largest[currency] if amount else Decimal(0)
        is_high = first.risk == "high"
        # A small sum must not push a destructive call off the list.
        size = share if amount else Decimal("0.5" if is_high else 0)
        return size, is_high, amount, first.asked, len(repeats), repeats[-1].number

    return sorted(alike.values(), key=weight, reverse=True)
