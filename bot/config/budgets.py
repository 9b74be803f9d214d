"""A rule's `budget`."""

from decimal import Decimal

from bot.config import values
from bot.config.entry import Entry
from bot.config.model import BUDGET_PERIODS, Budget


def read_budgets(entry: Entry) -> tuple[Budget, ...]:
    budgets = tuple(
        budget for item in ([entry] if entry.is_mapping else entry.items()) for budget in _read(item)
    )
    if not budgets:
        raise entry.error("`budget` is empty. Write one such as {day: 500, sum: amount}, or remove it.")
    return budgets


def _read(entry: Entry) -> list[Budget]:
    found = entry.read({**dict.fromkeys(BUDGET_PERIODS, _limit), "sum": Entry.text, "per": Entry.text})
    limits = {period: found[period] for period in BUDGET_PERIODS if period in found}
    if not limits:
        raise entry.error(f"this budget needs a limit under one of: {', '.join(BUDGET_PERIODS)}.")
    if "sum" not in found and any(limit % 1 for limit in limits.values()):
        raise entry.error(
            "this budget counts calls, so it takes a whole number. To add up an argument, give `sum`."
        )
    return [Budget(period, limit, found.get("sum"), found.get("per")) for period, limit in limits.items()]


def _limit(entry: Entry) -> Decimal:
    limit = values.number(entry)
    if not 0 < limit < 10**18:
        raise entry.expected("a number above zero, of at most 18 digits")
    return limit
