"""`approve` and `deny`. They act at once only on one number, whose card has arrived in this chat."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from adapters import PLATFORMS
from bot.access.permissions import can_approve, can_decide
from bot.chat.commands import confirmation
from bot.chat.commands.audience import Audience
from bot.chat.commands.parser import first_word, number_in, typed
from bot.presentation.toasts import answer
from bot.requests.voting import Response, refuse, vote
from storage import requests
from storage.engine.transaction import Transaction
from storage.models import Request


def bare_answer(tx: Transaction, audience: Audience, choice: str) -> str | None:
    """A yes or no that replies to nothing. It may be meant for a card that has ended, so it only offers."""
    return None if _offer_the_only_one(tx, audience, choice) else how_to_decide(audience)


def how_to_decide(audience: Audience) -> str:
    _ = audience.language
    if PLATFORMS[audience.to.platform].capabilities.replies:
        words = _("Nothing was decided. Reply to a card with yes or no, or see {command}.")
    else:
        words = _("Nothing was decided. Use a card's buttons, or see {command}.")
    return words.format(command=typed(audience.to.platform, "help"))


def _offer_the_only_one(tx: Transaction, audience: Audience, choice: str) -> bool:
    waiting = list(islice(audience.waiting(tx), 2)) if audience.private else []
    response = Response(audience.actor, choice)
    if offered := len(waiting) == 1 and _has_a_say(audience, response, waiting[0]):
        confirmation.post(tx, audience, response, waiting)
    return offered


def command(tx: Transaction, audience: Audience, words: str, *, choice: str) -> str | None:
    _ = audience.language
    if not words:
        if not _offer_the_only_one(tx, audience, choice):
            audience.post(tx, "list")
        return None
    target, rest = first_word(words)
    numbers = [number for word in words.split() if (number := number_in(word)) is not None]
    if len(numbers) == len(words.split()) > 1:
        named = (requests.get(tx, number) for number in islice(dict.fromkeys(numbers), 100))
        pending = (it for it in named if it and it.status == "pending" and audience.covers(tx, it))
        return _offer(tx, audience, Response(audience.actor, choice), pending)

    # A number and `all` always mean what they say. A tool with such a name needs `tool` before it.
    tool, number = None if target.lower() == "all" else target, number_in(target)
    if target.lower() == "tool" and rest:
        tool, rest = first_word(rest) if choice == "deny" else (rest, "")
    if rest and choice == "approve":  # it may be a condition, which nobody would enforce
        return _("Nothing was decided. Give just a number, as in {example}.").format(
            example=typed(audience.to.platform, "approve 42")
        )
    response = Response(audience.actor, choice, rest or None)
    if number is not None:
        return _by_number(tx, audience, response, number)
    return _offer(tx, audience, response, audience.to_decide(tx, tool))


def _by_number(tx: Transaction, audience: Audience, response: Response, number: int) -> str | None:
    _, app, request = audience.language, audience.app, requests.get(tx, number)
    if request is None or not audience.covers(tx, request):
        if request and not can_decide(app, request, audience.person):
            refuse(tx, request, response, "not_an_approver", "")
        return _("You have no request #{number} in this chat.").format(number=number)
    card = next((it for it in reversed(audience.cards(tx, request)) if it.sent_at), None)
    if card is None and request.status == "pending" and _has_a_say(audience, response, request):
        confirmation.post(tx, audience, response, [request])
        return None
    if card:
        response = replace(response, chat=card.chat, tapped=card.key)
    # With no card here, the vote can only be refused or repeated, and it says which.
    return f"#{number} · {answer(_, app, vote(tx, app, request, response)).text}"


def _offer(tx: Transaction, audience: Audience, response: Response, pending: Iterable[Request]) -> str | None:
    theirs = (it for it in pending if _has_a_say(audience, response, it))
    if found := list(islice(theirs, confirmation.MAX_COUNT + 1)):
        confirmation.post(tx, audience, response, found)
        return None
    _ = audience.language
    return _("Nothing like that is waiting for your answer here. See {command}.").format(
        command=typed(audience.to.platform, "help")
    )


def _has_a_say(audience: Audience, response: Response, request: Request) -> bool:
    app, person = audience.app, audience.person
    if response.choice == "deny":
        return can_decide(app, request, person)
    has_approved = any(it.person == person and it.choice == "approve" for it in request.votes)
    return can_approve(app, request, person) and not has_approved
