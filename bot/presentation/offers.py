"""The grants that a request offers, in words."""

from collections.abc import Iterator

from adapters.content import Line, line
from bot.app import App
from bot.overrides.offers import Offer, grants_of, offers_of
from bot.presentation import layout
from bot.presentation.language import Gettext
from bot.presentation.overrides import scope_in_words
from bot.presentation.text import duration, quoted, tool_of
from storage.models import Request

MAX_NAMED_LENGTH = 40  # of what a button itself can name


def label_of(_: Gettext, request: Request, offer: Offer) -> str:
    time = duration(_, offer.lasts or 0)
    if offer.id == "turn":
        if request.terms.turn:
            return _("Approve all this turn")
        label = _("Approve all this session for {time}") if request.session else _("Approve all for {time}")
        return label.format(time=time)
    what = quoted(covered_by(_, request, offer)).text
    if offer.id == "project":
        return _("Work in this project for {time}").format(time=time)
    if offer.id == "reads" and len(what) > MAX_NAMED_LENGTH:
        return _("Allow this server's read-only tools for {time}").format(time=time)
    if offer.id == "always":
        if offer.scopes[0][0] == "reads" and len(what) > MAX_NAMED_LENGTH:
            return _("Always allow this server's read-only tools")
        fits = len(what) <= MAX_NAMED_LENGTH
        return _("Always allow {what}").format(what=what) if fits else _("Always allow the above")
    if _needs_a_line(_, request, offer):
        return _("Allow the above for {time}").format(time=time)
    return _("Allow {what} for {time}").format(what=what, time=time)


def offer_lines(_: Gettext, app: App, request: Request) -> Iterator[Line]:
    """What the card must say of its grants, since no button does."""
    terms = request.terms
    for offer in grants_of(request) if terms.grant_eligible else ():
        if offer.id == "grant" and _needs_a_line(_, request, offer):
            lead = (
                _("Approving also allows, for {time}:")
                if terms.grants_on_approve
                else _("To allow for {time}:")
            )
            yield line(
                lead.format(time=duration(_, terms.lasts)), " ", layout.inline(covered_by(_, request, offer))
            )
    if any(offer.id == "project" for offer in offers_of(app, request)):
        yield line(_("Work in this project includes edits and tests, which together can run any code."))


def covered_by(_: Gettext, request: Request, offer: Offer) -> str:
    """All that a grant would allow. It holds the agent's text."""
    terms, tool = request.terms, tool_of(request)
    changer = _("file changes") if "shell" in terms.categories else tool
    return ", ".join(
        scope_in_words(_, kind, name, changer if kind == "folder" else tool, terms.project)
        for kind, name in offer.scopes
    )


def _needs_a_line(_: Gettext, request: Request, offer: Offer) -> bool:
    is_long = len(quoted(covered_by(_, request, offer)).text) > MAX_NAMED_LENGTH
    return is_long or (offer.id == "grant" and request.terms.grants_on_approve)
