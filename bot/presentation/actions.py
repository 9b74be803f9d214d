"""What a person can answer to a request. Cards and the inbox offer these, and turn them into responses."""

from dataclasses import replace
from typing import NamedTuple
from unicodedata import category

from adapters.content import Style
from bot.app import App
from bot.overrides.changes import approve_all_lasts
from bot.presentation import questions
from bot.presentation.language import Gettext
from bot.presentation.overrides import scope_in_words
from bot.presentation.text import choice_label, duration, quoted, tool_of, visible
from bot.requests import undo
from bot.requests.kinds import QUESTION, kind_of
from bot.requests.voting import Response, offers
from storage.engine.transaction import Transaction
from storage.models import Choice, Request

MAX_LABEL_LENGTH = 60
READABLE_LABEL = 24  # about what a phone shows of a button


class Action(NamedTuple):
    name: str
    label: str
    style: Style = "plain"


def actions(_: Gettext, app: App, request: Request) -> list[list[Action]]:
    """In rows. The one named `reason` must first ask for a text."""
    if request.status != "pending":
        return []
    if request.kind == QUESTION.name:
        return [[Action(*it) for it in row] for row in questions.buttons(_, request)]
    terms = request.terms
    deny = [Action("deny", "❌ " + _("Deny"), "deny"), Action("reason", "💬 " + _("Deny with reason"))]
    if terms.choices:
        declared = [
            Action(
                f"choice{index}",
                _marked(_, it, index + 1 if lists_choices(request) else None),
                "approve" if it.approves else "deny",
            )
            for index, it in enumerate(terms.choices)
        ]
        declared += deny if all(it.approves for it in terms.choices) else deny[1:]
        return [declared[start : start + 2] for start in range(0, len(declared), 2)]

    approve = _(kind_of(request).approve_label)
    if terms.grants_on_approve:
        approve = _("Approve for {time}").format(time=duration(_, terms.lasts))
    wider = []
    if offers(app, request, "approve_all"):
        wider.append(Action("approve_all", _approve_all_label(_, request)))
    if offers(app, request, "grant") and not terms.grants_on_approve:
        wider.append(Action("grant", _grant_label(_, request)))
    return [row for row in ([Action("approve", f"✅ {approve}", "approve"), *deny], wider) if row]


def undo_actions(_: Gettext, tx: Transaction, request: Request) -> list[list[Action]]:
    """For a finished card whose approval also allowed more."""
    return [[Action("undo", "↩️ " + _("Undo"))]] if undo.given_with(tx, request) else []


def response_for(request: Request, action: str, response: Response) -> Response:
    """Fills in the choice. The action's name may be forged: the vote checks that it was on offer."""
    declared = {f"choice{index}": it.id for index, it in enumerate(request.terms.choices)}
    match action:
        case "approve_all" | "grant":
            return replace(response, choice="approve", also_grant=action)
        case "reason":
            return replace(response, choice=kind_of(request).typed_choice)
        case _:
            return replace(response, choice=declared.get(action, action))


def grant_covers(_: Gettext, request: Request) -> str:
    """All that a grant from this request would allow. It holds the agent's text."""
    terms, tool = request.terms, tool_of(request)
    changer = _("file changes") if "shell" in terms.categories else tool
    return ", ".join(
        scope_in_words(_, kind, name, changer if kind == "folder" else tool, terms.project)
        for kind, name in terms.scopes
    )


def grant_needs_a_line(_: Gettext, request: Request) -> bool:
    """Whether the card must say what a grant covers, since no button does."""
    return (
        request.terms.grants_on_approve or len(quoted(grant_covers(_, request)).text) > MAX_LABEL_LENGTH - 20
    )


def _grant_label(_: Gettext, request: Request) -> str:
    time = duration(_, request.terms.lasts)
    if grant_needs_a_line(_, request):
        return _("Allow the above for {time}").format(time=time)
    return _("Allow {what} for {time}").format(what=quoted(grant_covers(_, request)).text, time=time)


def _approve_all_label(_: Gettext, request: Request) -> str:
    if request.terms.turn:
        return _("Approve all this turn")
    time = duration(_, approve_all_lasts(request))
    return (
        _("Approve all this session for {time}") if request.session else _("Approve all for {time}")
    ).format(time=time)


def lists_choices(request: Request) -> bool:
    """Whether the card must spell the choices out, since their buttons alone would not tell them apart."""
    labels = [_words(it.label).casefold() for it in request.terms.choices]
    return len(set(labels)) < len(labels) or any(len(visible(label)) > READABLE_LABEL for label in labels)


def _marked(_: Gettext, choice: Choice, number: int | None) -> str:
    label = quoted(_words(choice_label(_, choice)) or "…", MAX_LABEL_LENGTH).text
    return f"{'✅' if choice.approves else '❌'} {f'{number}. ' if number else ''}{label}"


def _words(label: str) -> str:
    """The mark is ours. A label's own symbols go, so that it cannot pass an approval off as a refusal."""
    return "".join(char for char in label if category(char) != "So" and char not in "\ufe0f×").strip()
