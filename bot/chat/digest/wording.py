"""A digest's facts in words."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, tzinfo
from functools import cache
from typing import TypeVar

from adapters.content import Block, Code, Line, Quoted, Span, Words, line
from bot.app import App
from bot.audit.suggestions import Suggestion
from bot.chat.digest.facts import Facts
from bot.ops.health import Trouble
from bot.presentation.language import Gettext
from bot.presentation.status import outcome
from bot.presentation.text import DOTS, display_name, duration, joined, quoted, tool_of
from storage.models import Override, Request

T = TypeVar("T")
MAX_NAME_LENGTH = 40
MAX_TEXT_LENGTH = 70
MAX_RULE_LENGTH = 300


class Wording:
    def __init__(
        self,
        _: Gettext,
        app: App,
        facts: Facts,
        zone: tzinfo,
        excerpt: Callable[[str, int], Quoted] = quoted,
    ) -> None:
        self._excerpt = cache(excerpt)
        self._gettext = _
        self._app = app
        self._facts = facts
        self._zone = zone

    @property
    def title(self) -> str:
        _, period = self._gettext, self._facts.period
        start, end = (datetime.fromtimestamp(edge.at, self._zone) for edge in (period.start, period.end))
        return "📋 " + _("Digest · {start} to {end}").format(
            start=f"{start:%Y-%m-%d %H:%M}", end=f"{end:%Y-%m-%d %H:%M}"
        )

    def uncovered(self, channel: str | None) -> Line:
        _ = self._gettext
        words = _("No agent lists this channel, so it covers nothing. Add {channel} to an agent's channels.")
        return self._one_line(words.format(channel=channel))

    def blocks(self, most: int, *, legend: str = "") -> list[Block]:
        """With at most so many entries in each list."""
        _, facts = self._gettext, self._facts
        if facts.quiet:
            words = _("A quiet time: no requests, and nothing is waiting.")
            if facts.permits:
                words += " " + _("Grants, modes and pauses in force: {n}").format(n=len(facts.permits))
            return [self._one_line(words)]

        def section(
            title: str,
            entry: Callable[[T], Line],
            items: Sequence[T],
            total: int | None = None,
            partial: bool = False,
        ) -> Iterator[Line]:
            total = len(items) if total is None else total
            plus = "+" if partial else ""
            if total or partial:
                yield from (
                    line(),
                    line(Words(title.format(n=f"{total}{plus}"), "bold")),
                    *map(entry, items[:most]),
                )
            if 0 < (shown := len(items[:most])) < total:
                yield line(_("and {n} more").format(n=f"{total - shown}{plus}"))

        blocks: list[Block] = [line(Words(self.title, "bold"))]
        blocks += section(_("Still waiting: {n}"), self._waiting, *facts.waiting)
        if not facts.waiting.total:
            blocks.append(line(_("Nothing is waiting.")))
        blocks += section(_("Active agents: {n}"), self._agent, list(facts.counts.items()))
        if len(facts.counts) > most:
            blocks.append(self._agent((_("In all"), sum(facts.counts.values(), Counter()))))
        blocks += section(_("High-risk decisions: {n}"), self._decision, *facts.high_risk)
        blocks += section(_("Calls that failed: {n}"), self._failure, *facts.failed)
        blocks += section(_("Approved but never ran: {n}"), self._unspent, *facts.unspent)
        if facts.answer_time is not None:
            time = duration(_, facts.answer_time)
            blocks += [line(), line(_("Time to answer: {time} on average").format(time=time))]
        blocks += section(_("Live grants, modes and pauses: {n}"), self._permit, facts.permits)
        blocks += section(_("Delivery trouble"), self._trouble, facts.trouble)
        if legend:
            blocks += [line(), line(legend)]
        for suggestion in facts.suggestions[:most]:
            blocks += self._suggestion(suggestion)
        return [*blocks, line(), line(*self._head())] if facts.head else blocks

    def _one_line(self, words: str) -> Line:
        return line(*joined([Words(self.title), Words(words)], " · "), *self._head(" · "))

    def _head(self, before: str = "") -> list[Span]:
        _, head = self._gettext, self._facts.head
        return [Words(before + _("Audit head:") + " "), Quoted(head)] if head else []

    def _request(self, request: Request, *after: Span | str) -> Line:
        tool = self._excerpt(request.flow or tool_of(request), MAX_NAME_LENGTH)
        summary = request.terms.summary
        call = Quoted(f"{tool.text}: {self._excerpt(summary, MAX_TEXT_LENGTH).text}") if summary else tool
        return line(f"{DOTS[request.risk]} #{request.number} · {request.agent} · ", call, " · ", *after)

    def _waiting(self, request: Request) -> Line:
        _ = self._gettext
        time = duration(_, self._facts.now - request.created_at)
        return self._request(request, _("waiting for {time}").format(time=time))

    def _agent(self, item: tuple[str, Counter[str]]) -> Line:
        _, (agent, counts) = self._gettext, item
        phrases = {
            "approved": _("{n} approved"),
            "denied": _("{n} denied"),
            "expired": _("{n} expired"),
            "allowed": _("{n} allowed automatically"),
            "refused": _("{n} denied automatically"),
            "cancelled": _("{n} cancelled"),
        }
        said = [phrase.format(n=counts[result]) for result, phrase in phrases.items() if counts[result]]
        return line(f"{agent}: {', '.join(said)}")

    def _decision(self, request: Request) -> Line:
        return self._request(request, outcome(self._gettext, self._app, request))

    def _failure(self, request: Request) -> Line:
        _, note = self._gettext, request.outcome_note
        return self._request(request, self._excerpt(note, MAX_NAME_LENGTH) if note else _("the call failed"))

    def _unspent(self, request: Request) -> Line:
        _, left = self._gettext, request.expires_at - self._facts.now
        still = _("may still run for {time}").format(time=duration(_, left))
        return self._request(request, still if left > 0 else _("the approval has lapsed"))

    def _permit(self, permit: Override) -> Line:
        _ = self._gettext
        what: Span
        if permit.kind == "grant":
            names = dict.fromkeys(filter(None, [permit.server, permit.tool, permit.scope_name]))
            what = self._excerpt(" › ".join(names), MAX_TEXT_LENGTH)
        elif permit.kind == "mode":
            what = Words(_("Mode {mode}").format(mode=permit.mode))
        else:
            what = Words(_("Paused") if permit.kind == "pause" else _("Approve all"))
        spans = [
            Words(permit.agent),
            what,
            Words(_("given by {who}").format(who=display_name(permit.granted_by))),
        ]
        if permit.expires_at:
            left = duration(_, permit.expires_at - self._facts.now)
            spans.append(Words(_("{time} left").format(time=left)))
        return line(*joined(spans, " · "))

    def _trouble(self, trouble: Trouble) -> Line:
        _ = self._gettext
        undelivered = _("{n} undelivered").format(n=trouble.count)
        return line(
            self._excerpt(trouble.to, MAX_NAME_LENGTH),
            f" · {undelivered} · ",
            self._excerpt(trouble.error, 120),
        )

    def _suggestion(self, suggestion: Suggestion) -> list[Block]:
        _, (agent, rule, approvals) = self._gettext, suggestion
        lead = _("Approved {n} times and never denied. This rule for {agent} would stop the asking:")
        whole = self._excerpt(rule, MAX_RULE_LENGTH).text == rule
        shown = Code(rule, "yaml") if whole else Code(f"nodgate policy {agent} --suggest", "bash")
        return [line(), line("💡 " + lead.format(n=approvals, agent=agent)), shown]
