"""A question that wants an answer, not an approval: one of some options, several of them, or typed text.

It runs nothing, so it has no risk, no rule or grant applies to it, and its first answer ends it.
"""

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from bot.app import App
from bot.config.model import Agent, Config
from bot.errors import ClientError, invalid
from bot.i18n import N_
from bot.policy import Evaluation, for_a_person
from bot.requests.kinds.approval import Approval
from bot.requests.summary import shorten
from bot.risk.model import Call
from storage.models import AnyStatus, Choice, Request, Terms

# A vote's choice is TEXT, or the ids of its options with commas between. Until a person sends their
# several picks, the list starts with PICKING.
TEXT = "text"
PICKING = "picking"
TOGGLE = "toggle:"  # before an option's id, it adds that option to the person's picks or takes it out
SEND = "send"


class Question(Approval):
    name = "question"
    typed_choice = TEXT
    is_tool_call = False

    def evaluate(self, config: Config, agent: Agent, call: Call) -> Evaluation:
        return for_a_person(call, agent, "question")

    def complete(self, terms: Terms, shown: Call) -> Terms:
        given = shown.arguments
        options = [Choice(f"option-{n}", it["label"], False) for n, it in enumerate(given["choices"], 1)]
        summary = shorten(given["question"])
        return replace(
            terms, summary=summary, choices=tuple(options), multiple=given["multiple"], text=given["text"]
        )

    def choice(self, request: Request, name: str, person: str, note: str | None) -> Choice | ClientError:
        terms, picks = request.terms, picks_of(request, person)
        ids = [it.id for it in terms.choices]
        if name == "deny" or (name == TEXT and terms.text and note):
            return Choice(name, name, False)
        if terms.multiple and name.startswith(TOGGLE) and (toggled := name.removeprefix(TOGGLE)) in ids:
            return _choice([PICKING, *(it for it in ids if (it in picks) != (it == toggled))])
        named = picks if name == SEND else name.split(",")
        # The API may name an option by its label, which must never capture one of our own words.
        if name not in (*ids, TEXT, SEND) and (labelled := _option_id(terms, name)):
            named = [labelled]
        if named and set(named) <= set(ids) and (terms.multiple or len(named) == 1):
            return _choice(it for it in ids if it in named)
        return invalid(N_("That does not answer the question. Pick from its choices."), "unknown_choice")

    def ending(self, app: App, request: Request, choice: Choice) -> AnyStatus | None:
        if choice.id.startswith(PICKING):
            return None
        return "denied" if choice.id == "deny" else "answered"

    def needs_own_card(self, request: Request) -> bool:
        return True


def understand(request: Request, answer: str | Sequence[str]) -> tuple[str, str | None]:
    """The choice and the note that an answer in a person's own words stands for."""
    terms = request.terms
    if not isinstance(answer, str):
        return ",".join(_option_id(terms, it) or "" for it in answer), None
    if option := _option_id(terms, answer):
        return option, None
    words = [it for it in re.split(r"\s*[,，、;]\s*|(?<=\d)\s+(?=\d)", answer.strip()) if it]
    options = [_option_id(terms, it) or _numbered(terms, it) for it in words]
    if options and all(options) and (terms.multiple or len(options) == 1):
        return ",".join(filter(None, options)), None
    return TEXT, answer


def picks_of(request: Request, person: str) -> list[str]:
    """The ids of the options that a person has picked."""
    vote = next((it for it in request.votes if it.person == person), None)
    return [it.id for it in request.terms.choices if vote and it.id in vote.choice.split(",")]


def answer_of(request: Request, labels: Sequence[str]) -> str | list[str] | None:
    """In these labels, which are the agent's own or the masked ones. A list if several may be picked."""
    if request.status != "answered":
        return None
    picks = picks_of(request, request.decided_by or "")
    given = [label for it, label in zip(request.terms.choices, labels, strict=True) if it.id in picks]
    given = given or [request.note or ""]
    return given if request.terms.multiple else given[0]


def has_numbers(terms: Terms) -> bool:
    """Whether the options go by number too. They cannot where "2" might be an option's own name."""
    return not any(it.label.strip().isdecimal() for it in terms.choices)


def _option_id(terms: Terms, label: str) -> str | None:
    exact = [it.id for it in terms.choices if it.label == label]
    found = exact or [
        it.id for it in terms.choices if it.label.strip().casefold() == label.strip().casefold()
    ]
    return found[0] if len(found) == 1 else None


def _numbered(terms: Terms, word: str) -> str | None:
    numbers = {str(number): it.id for number, it in enumerate(terms.choices, 1)}
    return numbers.get(word) if has_numbers(terms) else None


def _choice(parts: Iterable[str]) -> Choice:
    return Choice(",".join(parts), "", False)
