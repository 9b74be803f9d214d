"""A question on a card: its words, its options, its buttons and what has been picked."""

from collections.abc import Iterator

from adapters.content import Block, Line, Span, Words, line
from bot.config.model import Config
from bot.presentation import markdown
from bot.presentation.language import Gettext
from bot.presentation.layout import question_blocks
from bot.presentation.post import READABLE_LABEL, in_rows
from bot.presentation.text import display_name, joined, quoted, visible
from bot.requests.kinds.question import SEND, TOGGLE, answer_of, has_numbers, picks_of
from bot.risk.model import Call
from storage.models import Request


def blocks(_: Gettext, request: Request, call: Call) -> list[Block]:
    terms, options = request.terms, call.arguments["choices"]
    found = question_blocks(_, call.arguments["question"])
    buttons_say_all = all(
        len(visible(it["label"])) <= READABLE_LABEL - 3 and not it.get("description") for it in options
    )
    for number, option in enumerate(() if buttons_say_all and request.status == "pending" else options, 1):
        about = [Words(" · "), *_prose(option["description"])] if option.get("description") else []
        found.append(
            line(f"{number}. " if has_numbers(terms) else "• ", *_prose(option["label"], bold=True), *about)
        )
    if terms.multiple and request.status == "pending":
        found.append(line(Words(_("Pick all that apply, then send."), "italic")))
    return found


def buttons(_: Gettext, request: Request) -> list[tuple[tuple[str, str], ...]]:
    """Each one's action and label, in rows."""
    terms = request.terms
    picked = picks_of(request, request.votes[-1].person) if request.votes else []
    options = []
    for number, option in enumerate(terms.choices, 1):
        label = (f"{number}. " if has_numbers(terms) else "") + quoted(option.label, 50).text
        if terms.multiple:
            options.append((TOGGLE + option.id, f"☑ {label}" if option.id in picked else label))
        else:
            options.append((option.id, label))
    is_long = any(len(label) > READABLE_LABEL for _action, label in options)
    width = 1 if is_long and len(options) <= 4 else 2 if len(options) <= 8 else 3
    last = [(SEND, "📨 " + _("Send"))] if terms.multiple else []
    if terms.text:
        last.append(("reason", "💬 " + _("Type an answer")))
    return [*in_rows(options, width), (*last, ("deny", _("Skip")))]


def picks_so_far(config: Config, request: Request) -> Iterator[Line]:
    for vote in request.votes[-3:]:
        picks = picks_of(request, vote.person)
        if labels := [quoted(it.label, 12) for it in request.terms.choices if it.id in picks]:
            yield line(f"☑ {display_name(config, vote.person)}: ", *joined(labels))


def picked_in_words(_: Gettext, request: Request) -> str:
    """What the latest person to tap has picked, as boxes, since a toast holds only our own words."""
    picks = picks_of(request, request.votes[-1].person)
    marks = "".join("☑" if it.id in picks else "☐" for it in request.terms.choices)
    return _("Picked so far: {picks}").format(picks=marks)


def answer(request: Request) -> list[Span]:
    """What follows the outcome of a question that has ended."""
    given = answer_of(request, [it.label for it in request.terms.choices])
    text = given if isinstance(given, str) else ", ".join(given or ())
    return [Words(": "), quoted(text, 200)] if text else []


def _prose(text: str, *, bold: bool = False) -> list[Span]:
    return markdown.prose(visible(text).replace("\n", " ⏎ "), bold=bold)
