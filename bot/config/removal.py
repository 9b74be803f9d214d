"""Taking a person out of the text of nodgate.yaml, without making anything easier to approve.

A placeholder with no account first takes their place everywhere. It is then cut from each list that can
do without it. The text is spliced, so that every comment and every other line stays as it was written.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.events import AliasEvent
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from bot.config.directory import Directory
from bot.config.entry import Entry
from bot.config.errors import ConfigError
from bot.config.load import parse_config
from bot.config.model import Agent, Config, Rule
from bot.config.quorums import size
from bot.config.syntax import compose, plain_spaces

_ROUTER = r"(defaults|digest|(agents|flows)/[^/]+)(/rules)?(/escalate)?"
_PEOPLE = rf"people/[^/]+/deputies|groups/[^/]+(/people)?|{_ROUTER}/(approvers|owners)"
_QUORUM = rf"{_ROUTER}/quorum/((low|medium|high)/|(?!(low|medium|high)$))"


class Place(NamedTuple):
    path: str  # the keys above it, joined by slashes
    start: int
    end: int
    alone: bool = False  # it is a key's whole value, and not an item among others


class Removal(NamedTuple):
    text: str
    placeholder: str
    vacancies: list[tuple[int, str]]  # the line and path of each place where the placeholder had to stay


def without_person(text: str, name: str) -> Removal:
    with suppress(ConfigError):
        return _remove(text, name)
    return _remove(_without_aliases(text), name)  # something else shares the part that has to go


def private_channels(config: Config, name: str) -> list[str]:
    accounts = config.people[name].accounts
    return [it.name for it in config.channels.values() if accounts.get(it.platform) == it.chat]


def _remove(text: str, name: str) -> Removal:
    before = parse_config(text)
    names = (f"vacant-{n}" if n > 1 else "vacant" for n in count(1))
    vacant = next(it for it in names if it not in before.people and it not in before.groups)
    for channel in private_channels(before, name):
        places = _mentions(text, f"{_ROUTER}/channels", channel)
        for place in _from_last(places + _entries(text, f"({_ROUTER}/limits/)?channels/", channel)):
            text = _cut(text, place)
    for place in _from_last(_mentions(text, _PEOPLE, name) + _entries(text, f"{_QUORUM}|people/", name)):
        old = text[place.start : place.end]
        new = f"{vacant}: {{}}" if place.path == f"people/{name}" else _word(name).sub(vacant, old, count=1)
        text = text[: place.start] + new + text[place.end :]
    held = parse_config(text)
    if name in held.people or _bystanders(held, name) != _bystanders(before, name):
        raise ConfigError(f"{name} cannot be taken out of this file. Edit it by hand.")

    for place in _from_last(_mentions(text, _PEOPLE, vacant)):
        text = _cut_if_spare(text, place, held)
    left = _from_last(_mentions(text, _PEOPLE, vacant) + _entries(text, _QUORUM, vacant))[::-1]
    for place in () if left else _entries(text, "people/", vacant):
        text = _cut(text, place)
    return Removal(text, vacant, [(text.count("\n", 0, it.start) + 1, it.path) for it in left])


def _bystanders(config: Config, name: str) -> object:
    """What an edit to a list could change by accident, through an alias."""
    rules = [(it.id, it.ignore) for agent in config.agents.values() for it in agent.rules]
    others = {key: it.accounts for key, it in config.people.items() if key != name and it.accounts}
    return rules, others, [(it.fields, it.agents) for it in config.flows.values()]


def _cut_if_spare(text: str, place: Place, held: Config) -> str:
    with suppress(ConfigError):
        if list(_staffing(parse_config(shorter := _cut(text, place)))) == list(_staffing(held)):
            return shorter
    return text


def _staffing(config: Config) -> Iterator[object]:
    """What a shorter list can change although the config still loads.

    A rule may inherit a lower quorum, a quorum may be met only after an escalation, or that may add nobody.
    """
    directory = Directory(config.people, config.groups, config.channels, config.timezone)
    for agent in config.agents.values():
        yield [bool(directory.headcount(step.approvers)) for step in agent.all_steps]
        routers: list[Agent | Rule] = [agent, *agent.rules]
        for router in routers:
            names = router.approvers or agent.approvers
            for quorum in router.quorum.values():
                yield (
                    quorum,
                    size(quorum) > directory.headcount(names),
                    directory.unfilled_groups(quorum, names),
                )


def _cut(text: str, place: Place) -> str:
    head, tail = text[: place.start], text[place.end :]
    if place.alone:
        return f"{head}[]{tail}"
    if comma := re.match(r"\s*[,，][^\S\n]*", tail):
        tail = re.sub("^#", " #", tail[comma.end() :])
    else:
        head = re.sub(r"[,，][^\S\n]*\Z", "", head)
    above, newline, indent = head.rpartition("\n")
    if re.fullmatch(r"[\s-]*", indent) and (rest := re.match(r"[^\S\n]*(#.*)?(\n|\Z)", tail)):
        return above + newline + tail[rest.end() :]
    return head + tail


def _from_last(places: list[Place]) -> list[Place]:
    """Each once, in an order in which a cut does not move those still to come."""
    return sorted({it.start: it for it in reversed(places)}.values(), key=lambda it: -it.start)


def _mentions(text: str, lists: str, name: str) -> list[Place]:
    """Where a name stands in the lists whose path fits a pattern. `ana, ben` is a list too."""
    places = []
    for path, key, node in _walk(compose(text, "nodgate.yaml")):
        if isinstance(node, ScalarNode) and re.fullmatch(lists, path):
            start, end = node.start_mark.index, node.end_mark.index
            if node.value == name:
                places.append(Place(path, start, end, alone=key is not None))
            else:
                places += [Place(path, *it.span()) for it in _word(name).finditer(text, start, end)]
    return places


def _word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.@&-]){re.escape(name)}(?![\w.@-])")


def _entries(text: str, sections: str, name: str) -> list[Place]:
    """Where a name is a key, together with its value."""
    return [
        Place(path, key.start_mark.index, len(text[: _end(text, key, node)].rstrip()))
        for path, key, node in _walk(compose(text, "nodgate.yaml"))
        if key and key.value == name and re.fullmatch(f"({sections}){re.escape(name)}", path)
    ]


def _end(text: str, key: Node, value: Node) -> int:
    """The parser's own mark for a block, or for an empty value, lies beyond the comments that follow it."""
    if isinstance(value, MappingNode) and not value.flow_style:
        return _end(text, *value.value[-1])
    if isinstance(value, SequenceNode) and not value.flow_style:
        return _end(text, key, value.value[-1])
    if value.start_mark.index < key.start_mark.index:
        raise ConfigError("The value is an alias.")
    if value.start_mark.index == value.end_mark.index:
        return int(key.end_mark.index) + text.startswith(":", key.end_mark.index)
    return int(value.end_mark.index)


def _walk(node: Node, path: str = "", key: Node | None = None) -> Iterator[tuple[str, Node | None, Node]]:
    yield path, key, node
    if isinstance(node, MappingNode):
        for name, value in node.value:
            yield from _walk(value, path if name.value == "<<" else f"{path}/{name.value}".lstrip("/"), name)
    elif isinstance(node, SequenceNode):
        for item in node.value:
            yield from _walk(item, path)


def _without_aliases(text: str) -> str:
    nodes = {
        node.start_mark.index: node for _, _, node in _walk(compose(text, "nodgate.yaml")) if node.anchor
    }
    anchors: dict[str, Node] = {}
    pieces, done = [], 0
    for event in YAML(typ="base", pure=True).parse(plain_spaces(text)):
        if isinstance(event, AliasEvent) and event.anchor in anchors:
            pieces += [
                text[done : event.start_mark.index],
                Entry(anchors[event.anchor], "", "", 0).one_line(),
            ]
            done = event.end_mark.index
        elif getattr(event, "anchor", None) and event.start_mark.index in nodes:
            anchors[event.anchor] = nodes[event.start_mark.index]
    return "".join(pieces) + text[done:]
