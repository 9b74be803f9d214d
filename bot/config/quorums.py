"""Comparing quorums, and filling their places."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from bot.config.model import Quorum

ANYONE = ""  # in place of a group's name: a place that any approver can fill


class Filled(NamedTuple):
    as_whom: dict[str, str]  # each human who fills a place, and whose say they use for it
    missing: list[str]  # the places that are left, each by its group


def size(quorum: Quorum) -> int:
    return quorum if isinstance(quorum, int) else sum(quorum.values())


def stricter(one: Quorum, other: Quorum) -> Quorum:
    """The least quorum that meets both."""
    first, second, total = _groups(one), _groups(other), max(size(one), size(other))
    groups = {name: max(first.get(name, 0), second.get(name, 0)) for name in first | second}
    if groups and total > size(groups):
        groups[ANYONE] = total - size(groups)
    return groups or total


def covers(one: Quorum, other: Quorum) -> bool:
    """Whether to meet the first is always to meet the second."""
    return stricter(one, other) == one


def fill(quorum: Quorum, says: Mapping[str, Sequence[str]], belongs: Callable[[str, str], bool]) -> Filled:
    """The best assignment of humans to places, whatever their order.

    `says` has each human's own name, if it counts, and then those whom they stand in for. A human fills
    one place, and so does a say. That is a maximum flow from the places, through the says, to the humans.
    """
    counts = {ANYONE: quorum} if isinstance(quorum, int) else quorum
    places = [group for group in sorted(counts, key=lambda it: it == ANYONE) for _ in range(counts[group])]
    edges: defaultdict[Hashable, list[Hashable]] = defaultdict(list)
    # Their own say comes first, so that nobody is recorded as a deputy without need.
    pairs = [(human, say) for human, own in says.items() for say in own]
    for human, say in sorted(pairs, key=lambda it: it[0] != it[1]):
        edges["say", say] = [("used", say)]
        edges["used", say].append(("human", human))
        edges["human", human] = ["end"]
    names = sorted({say for own in says.values() for say in own}, key=lambda it: (it not in says, it))
    for number, group in enumerate(places):
        edges[number] = [("say", say) for say in names if group == ANYONE or belongs(say, group)]

    def reroute(node: Hashable, seen: set[Hashable]) -> bool:
        """Finds a path to the end, and reverses it so that a later path can undo a part of it."""
        seen.add(node)
        for following in list(edges[node]):
            if following == "end" or (following not in seen and reroute(following, seen)):
                edges[node].remove(following)
                edges[following].append(node)
                return True
        return False

    missing = [group for number, group in enumerate(places) if not reroute(number, set())]
    as_whom = {human: say for human in says for say in says[human] if ("used", say) in edges["human", human]}
    return Filled(as_whom, missing)


def _groups(quorum: Quorum) -> dict[str, int]:
    return {} if isinstance(quorum, int) else {name: n for name, n in quorum.items() if name != ANYONE}
