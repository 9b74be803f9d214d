"""A digest's facts in words, for someone with thirty seconds: what needs them, what mattered, the trend."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from decimal import Decimal
from functools import cache

from adapters.content import Block, Code, Line, Quoted, Span, Words, line
from bot.app import App
from bot.chat.digest.facts import ASKED, Facts
from bot.chat.digest.ranking import Repeats, money_of, ranked
from bot.config.model import DAY, HOUR
from bot.i18n import N_
from bot.presentation.language import Gettext, retranslated
from bot.presentation.overrides import Excerpt, describe, given_by
from bot.presentation.text import DOTS, call_in_brief, display_name, duration, quoted, separated, tool_of
from bot.requests.kinds import kind_of
from storage.engine.transaction import Transaction
from storage.models import Request
from storage.reports.summaries import Found
from storage.stats import result_of

MAX_NAME_LENGTH = 40
MAX_TEXT_LENGTH = 70
MAX_RULE_LENGTH = 300
MAX_MINOR = 3  # entries in a list that is only for reference
MAX_NUMBERS = 3
MAX_CURRENCIES = 12
RESULTS = {
    "approved": N_("{n} approved"),
    "denied": N_("{n} denied"),
    "expired": N_("{n} expired"),
    "allowed": N_("{n} allowed automatically"),
    "refused": N_("{n} denied automatically"),
    "cancelled": N_("{n} cancelled"),
}

Entry = tuple[Line, int]  # with the number of things that it stands for


class Wording:
    def __init__(
        self, _: Gettext, tx: Transaction, app: App, facts: Facts, zone: tzinfo, excerpt: Excerpt = quoted
    ) -> None:
        self._excerpt = cache(excerpt)
        self._gettext = _
        self._tx = tx
        self._app = app
        self._facts = facts
        self._zone = zone
        self._names_agents = len({*facts.by_agent, *(it.agent for it in facts.waiting)}) != 1

    @property
    def title(self) -> str:
        _, period = self._gettext, self._facts.period
        start, end = (datetime.fromtimestamp(edge.at, self._zone) for edge in (period.start, period.end))
        return "📋 " + _("Digest · {start} to {end}").format(
            start=f"{start:%m-%d %H:%M}", end=f"{end:%m-%d %H:%M}"
        )

    def uncovered(self, channel: str | None) -> Line:
        _ = self._gettext
        words = _("No agent lists this channel, so it covers nothing. Add {channel} to an agent's channels.")
        return self._one_line(words.format(channel=channel))

    def blocks(self, most: int) -> list[Block]:
        """With at most so many entries in each list."""
        _, facts = self._gettext, self._facts
        if facts.quiet:
            words = _("A quiet time: no requests, and nothing is waiting.")
            if facts.overrides:
                words += " " + _("Grants, modes and pauses in force: {n}").format(n=len(facts.overrides))
            return [self._one_line(words)]
        return [
            line(Words(self.title, "bold")),
            *self._needs_you(most),
            *self._decisions(most),
            *self._trend(most),
            *([line(), line(*self._head())] if facts.head else []),
        ]

    def _needs_you(self, most: int) -> Iterator[Line]:
        _, facts = self._gettext, self._facts
        waiting = ((self._entry([it], self._time_left(it)), 1) for it in facts.waiting)
        yield from self._section("⏳ " + _("Still waiting: {n}"), waiting, len(facts.waiting), most)
        if not facts.waiting:
            yield line(_("Nothing is waiting."))
        trouble = (
            line(
                self._excerpt(it.to, MAX_NAME_LENGTH),
                " · " + _("{n} undelivered").format(n=it.count) + " · ",
                self._excerpt(retranslated(_, it.error), 120),
            )
            for it in facts.trouble
        )
        yield from self._section(
            "⚠️ " + _("Delivery trouble"), ((it, 1) for it in trouble), len(facts.trouble), most
        )
        missed = [it for it in facts.notable if it.status == "expired"]
        total = facts.totals["expired"] + sum(not kind_of(it).is_tool_call for it in missed)  # and questions
        title = "⌛ " + _("Missed, as nobody answered: {n}")
        yield from self._section(title, self._entries(missed, lambda it: []), total, most)
        yield from self._found("💥 " + _("Calls that failed: {n}"), facts.failed, self._failure, most)

    def _decisions(self, most: int) -> Iterator[Line]:
        _, facts = self._gettext, self._facts
        approved = [it for it in facts.notable if it.status == "approved"]
        entries = self._entries(approved, self._who)
        yield from self._section(
            "✅ " + _("Largest and riskiest approvals: {n}"), entries, len(approved), most
        )
        yield from self._money()
        denied = self._entries([it for it in facts.notable if it.status == "denied"], self._denial)
        total = facts.totals["denied"] + facts.totals["refused"]
        yield from self._section("❌ " + _("Denied: {n}"), denied, total, most)
        title = "💤 " + _("Approved but never ran: {n}")
        yield from self._found(title, facts.unspent, self._unspent, min(most, MAX_MINOR))

    def _money(self) -> Iterator[Line]:
        _ = self._gettext
        sums: defaultdict[str, defaultdict[str, Decimal]] = defaultdict(lambda: defaultdict(Decimal))
        for request in self._facts.notable:
            if request.money:
                amount, currency = money_of(request)
                sums[currency][result_of(request)] += amount

        def entry(currency: str) -> Entry:
            amounts = sums[currency]
            said = (_(words).format(n=_amount(amounts[it])) for it, words in RESULTS.items() if amounts[it])
            name = currency or _("No currency")
            return line(f"{name}: " + _(", ").join(said)), 1

        named = sorted((it for it in sums if any(sums[it].values())), key=lambda it: -sum(sums[it].values()))
        yield from self._section("💰 " + _("Money"), map(entry, named), len(named), MAX_CURRENCIES)

    def _trend(self, most: int) -> Iterator[Block]:
        _, facts, minor = self._gettext, self._facts, min(most, MAX_MINOR)
        if facts.by_agent:
            asked = sum(facts.totals[it] for it in ASKED)
            title = _("Asked a person: {n} of {all}").format(n=f"{asked:,}", all=f"{facts.totals.total():,}")
            yield from (line(), line(Words(f"📈 {title}", "bold")), *map(line, self._against_usual(asked)))
            yield from (self._results(*it) for it in list(facts.by_agent.items())[:most])
            if len(facts.by_agent) > most:
                yield self._results(_("In all"), facts.totals)
        if answers := facts.totals["approved"] + facts.totals["denied"]:
            seconds = sum(it.seconds for it in facts.counts if it.result in ("approved", "denied"))
            yield line(_("Time to answer: {time} on average").format(time=duration(_, seconds / answers)))
        live: Iterator[list[Sequence[Span]]] = (
            [
                [Words(it.agent)],
                describe(_, self._tx, it, self._excerpt),
                [Words(given_by(_, self._app, it, facts.now))],
            ]
            for it in sorted(facts.overrides, key=lambda it: (it.kind != "pause", it.kind == "grant"))
        )
        entries = ((line(*separated(parts)), 1) for parts in live)
        yield from self._section(
            "🔓 " + _("Live grants, modes and pauses: {n}"), entries, len(facts.overrides), minor
        )
        if facts.suggestion and most:
            agent, rule, approvals = facts.suggestion
            lead = _("Approved {n} times and never denied. This rule for {agent} would stop the asking:")
            yield from (line(), line("💡 " + lead.format(n=approvals, agent=agent)))
            whole = self._excerpt(rule, MAX_RULE_LENGTH).text == rule
            yield Code(rule, "yaml") if whole else Code(f"nodgate policy {agent} --suggest", "bash")

    def _against_usual(self, asked: int) -> Iterator[str]:
        _, usual, seconds = self._gettext, self._facts.usual, self._facts.period.seconds
        if usual and seconds > 2 * DAY - 2 * HOUR:
            active = {
                int((it.at - self._facts.period.start.slot) // DAY)
                for it in self._facts.counts
                if it.result in ASKED
            }
            words = _("That is {n} a day, against {usual} on a usual day.")
            yield words.format(n=round(asked / max(len(active), 1)), usual=round(usual))
        elif usual and seconds > DAY - 2 * HOUR:
            yield _("A usual day has {usual}.").format(usual=round(usual))

    def _section(
        self, title: str, entries: Iterable[Entry], total: int, most: int, partial: bool = False
    ) -> Iterator[Line]:
        _, plus, left = self._gettext, "+" if partial else "", total
        if not total:
            return
        yield from (line(), line(Words(title.format(n=f"{total}{plus}"), "bold")))
        for _index, (entry, count) in zip(range(most), entries, strict=False):
            yield entry
            left -= count
        if 0 < left < total:
            yield line(_("and {n} more").format(n=f"{left}{plus}"))

    def _found(
        self, title: str, found: Found, remark: Callable[[Repeats], list[Span]], most: int
    ) -> Iterator[Line]:
        return self._section(title, self._entries(found.first, remark), found.total, most, found.partial)

    def _entries(
        self, requests: Sequence[Request], remark: Callable[[Repeats], list[Span]]
    ) -> Iterator[Entry]:
        return ((self._entry(repeats, remark(repeats)), len(repeats)) for repeats in ranked(requests))

    def _entry(self, repeats: Repeats, remark: list[Span]) -> Line:
        first, times = repeats[-1], f"{len(repeats)} × " if len(repeats) > 1 else ""
        numbers = (
            ", ".join(f"#{it.number}" for it in repeats)
            if len(repeats) <= MAX_NUMBERS
            else f"#{first.number}…"
        )
        call: list[Span] = [Words(times), self._excerpt(call_in_brief(first), MAX_TEXT_LENGTH)]
        if first.money:
            amount, currency = money_of(first)
            money = Words(f"{times}{_amount(amount)} {currency}".strip(), "bold")
            # Repeats of one sum differ in the rest, such as the order.
            what = first.flow or tool_of(first) if times else call_in_brief(first)
            call = [money, Words(" "), self._excerpt(what, MAX_NAME_LENGTH)]
        agent = [Words(first.agent)] if self._names_agents else []
        parts: list[Sequence[Span]] = [
            [Words(f"{DOTS[first.risk]} {numbers}")],
            [it for it in call if it.text],
            agent,
            remark,
        ]
        return line(*separated(parts))

    def _time_left(self, request: Request) -> list[Span]:
        _ = self._gettext
        return [Words(_("{time} left").format(time=duration(_, request.deadline_at - self._facts.now)))]

    def _who(self, repeats: Repeats) -> list[Span]:
        _, config = self._gettext, self._app.config
        voters = (vote.person for it in repeats if it.status == "approved" for vote in it.votes)
        people = list(dict.fromkeys([*voters, *(it.decided_by for it in repeats if it.decided_by)]))
        names = ", ".join(display_name(config, it) for it in people[:3]) + ("…" if people[3:] else "")
        return [Words(names or _("automatically"))]

    def _denial(self, repeats: Repeats) -> list[Span]:
        _, last = self._gettext, repeats[-1]
        if not last.note:
            return self._who(repeats)
        reason = last.note
        if not last.decided_by:  # its last clause only tells the agent what to do
            reason = re.sub(r"[;；][^;；]*$", "", retranslated(_, reason))
        return [*self._who(repeats), Words(": "), self._excerpt(reason, 100)]

    def _failure(self, repeats: Repeats) -> list[Span]:
        return [self._excerpt(note, MAX_TEXT_LENGTH)] if (note := repeats[-1].outcome_note) else []

    def _unspent(self, repeats: Repeats) -> list[Span]:
        _, left = self._gettext, max(it.expires_at for it in repeats) - self._facts.now
        still = _("may still run for {time}").format(time=duration(_, left))
        return [Words(still if left > 0 else _("the approval has lapsed"))]

    def _results(self, name: str, counts: Counter[str]) -> Line:
        _ = self._gettext
        said = (_(words).format(n=f"{counts[it]:,}") for it, words in RESULTS.items() if counts[it])
        return line(f"{name}: " + _(", ").join(said))

    def _one_line(self, words: str) -> Line:
        return line(*separated([[Words(self.title)], [Words(words)], self._head()]))

    def _head(self) -> list[Span]:
        _, head = self._gettext, self._facts.head
        return [Words(_("Audit head:") + " "), Quoted(head)] if head else []


def _amount(amount: Decimal) -> str:
    """Whole, or with the two decimals of most currencies, or with as many as it has."""
    if amount == amount.to_integral():
        return f"{amount:,.0f}"
    return f"{amount:,.2f}" if amount * 100 == (amount * 100).to_integral() else f"{amount.normalize():,f}"
