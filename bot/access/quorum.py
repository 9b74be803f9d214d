"""Counting approvals: which places of a request's quorum are filled, and who could fill the rest."""

from bot.access.permissions import approvers_of, can_use_say, is_self_approval, platforms_of, stands_in_for
from bot.app import App
from bot.config import quorums
from bot.config.quorums import Filled
from storage.models import Request, Vote


def count(app: App, request: Request, choice: str | None = None) -> Filled:
    """Only votes whose voters still have a say count, and no two that may be one human's."""
    config = app.config
    says = {vote.person: _says(app, request, vote) for vote in request.votes if choice in (None, vote.choice)}
    # Listed people all differ. So do those whose accounts on one messenger are known.
    platforms = sorted({it.partition(":")[0] for it in says if it not in config.people})
    apart = [{human: own for human, own in says.items() if human in config.people}]
    for name in platforms:
        known = {human for own in says.values() for human in own} | set(says)
        there = {it for it in known if name in platforms_of(config, it)}
        apart.append(
            {human: [it for it in own if it in there] for human, own in says.items() if human in there}
        )

    def belongs(person: str, group: str) -> bool:
        return app.membership.includes(config, [group], person)

    return min(
        (quorums.fill(request.terms.quorum, it, belongs) for it in apart), key=lambda it: len(it.missing)
    )


def disagree(request: Request) -> bool:
    return len({vote.choice for vote in request.votes}) > 1


def waiting_for(app: App, request: Request) -> list[str]:
    """The people, and platforms' groups, whose answer would count. Deputies are named for those away."""
    if request.status != "pending":
        return []
    config, names = app.config, list[str]()
    for name in approvers_of(config, request).approvers:
        group = config.groups.get(name)
        names += [*group.people, *([name] if group.accounts else [])] if group else [name]
    names = [it for it in names if it in config.groups or not is_self_approval(config, request, it)]
    voted = (
        set()
        if disagree(request)
        else {it for vote in request.votes for it in (vote.person, vote.counted_for)}
    )
    if voted and not isinstance(request.terms.quorum, int):
        missing = count(app, request).missing
        if quorums.ANYONE not in missing:
            names = [
                it for it in names if it in missing or app.membership.includes(config, missing, it)
            ] or names
    names = [it for it in names if it not in voted]
    present = [it for name in names for it in _in_place_of(app, request, name)]
    return [it for it in dict.fromkeys(present) if it not in voted]


def _in_place_of(app: App, request: Request, name: str) -> list[str]:
    person = app.config.people.get(name)
    deputies = [it for it in (person.deputies if person else ()) if name in stands_in_for(app, it)]
    return [it for it in deputies if not is_self_approval(app.config, request, it)] or [name]


def _says(app: App, request: Request, vote: Vote) -> list[str]:
    """A vote that was cast for someone who was away still counts once they are back."""
    people = app.config.people
    if is_self_approval(app.config, request, vote.person):
        return []
    theirs = [it for it in vote.stands_for if it in people and vote.person in people[it].deputies]
    return [it for it in (vote.person, *theirs) if can_use_say(app, request, it, approving=True)]
