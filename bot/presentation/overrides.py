"""A grant, "Approve all", mode or pause in words, for cards, lists, pages and the terminal."""

from collections.abc import Callable

from adapters.content import Line, Quoted, Span, Words, line
from bot.app import App
from bot.presentation.language import Gettext
from bot.presentation.text import display_name, duration, quoted, separated, work_of
from bot.requests import undo
from bot.requests.summary import relative, shorten, shorten_path, tool_name
from storage import requests
from storage.engine.transaction import Transaction
from storage.models import Override, Request

Excerpt = Callable[[str, int], Quoted]
MAX_ON_A_CARD = 100


def describe(_: Gettext, tx: Transaction, override: Override, excerpt: Excerpt = quoted) -> list[Span]:
    """What it is and what it covers."""
    kind = [] if override.kind == "grant" else [Words(_kind(_, override))]
    return separated([kind, covers(_, tx, override, excerpt)])


def covers(_: Gettext, tx: Transaction, override: Override, excerpt: Excerpt = quoted) -> list[Span]:
    if override.kind == "grant":
        return separated([[excerpt(_covered(_, override), 300)], _project(_, override, excerpt)])
    source = requests.get(tx, override.request) if override.request else None
    if override.token is None and override.session is None:
        return [Words(_("the whole agent"))]
    if work := source and work_of(source, excerpt):
        return work
    named = separated([excerpt(name, 40)] for name in (override.session, override.turn) if name)
    return named or [Words(_("no conversation id"))]


def given_by(_: Gettext, app: App, override: Override, now: float) -> str:
    """Who gave it, and for how much longer."""
    who = _("given by {who}").format(who=display_name(app.config, override.granted_by))
    if override.expires_at is None:
        return who
    return f"{who} · " + _("{time} left").format(time=duration(_, override.expires_at - now))


def given_with(_: Gettext, tx: Transaction, app: App, request: Request) -> list[Line]:
    """What a finished card says of all else that its approval allowed."""
    if person := undo.undone_by(tx, request):
        who = display_name(app.config, person)
        return [line("↩️ " + _("{who} undid the grant. Later calls ask again.").format(who=who))]
    given = undo.given_with(tx, request)
    if not given:
        return []
    first = given[0]
    what: list[Span] = [Words(_kind(_, first))]
    if first.kind == "grant":
        covered = shorten(", ".join(_covered(_, it) for it in given), MAX_ON_A_CARD)
        what = separated([[quoted(covered, MAX_ON_A_CARD)], _project(_, first, quoted)])
    if first.expires_at is None:
        return [line("🔓 " + _("Also allowed until revoked:"), " ", *what)]
    time = duration(_, first.expires_at - first.created_at)
    return [line("🔓 " + _("Also allowed for {time}:").format(time=time), " ", *what)]


def scope_in_words(_: Gettext, kind: str, name: str, tool: str, project: str | None) -> str:
    """One thing that a grant covers. A folder is given from its project's root. It holds the agent's text."""
    if kind != "folder":
        return {
            "tool": name if tool == "tool_call" else tool,
            "recipient": _("{tool} to {recipient}").format(tool=tool, recipient=name),
            "reads": _("{server}'s read-only tools").format(server=name),
            "project": _("work in this project"),
        }.get(kind, name)
    if name == project:
        return _("{tool} in this project").format(tool=tool)
    return _("{tool} in {folder}").format(tool=tool, folder=relative(name, project))


def _covered(_: Gettext, grant: Override) -> str:
    tool = tool_name(grant.server, grant.tool or "")
    return scope_in_words(_, grant.scope_kind or "", grant.scope_name or "", tool, grant.project)


def _project(_: Gettext, grant: Override, excerpt: Excerpt) -> list[Span]:
    return [Words(_("project") + " "), excerpt(shorten_path(grant.project), 70)] if grant.project else []


def _kind(_: Gettext, override: Override) -> str:
    if override.mode:
        return _("Mode {mode}").format(mode=override.mode)
    if override.kind == "pause":
        return _("Paused")
    return _("Approve all this turn") if override.turn else _("Approve all")
