"""Reading nodgate.yaml."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from bot.config import values
from bot.config.agents import read_agents
from bot.config.directory import Directory, read_directory
from bot.config.entry import Entry
from bot.config.errors import ConfigError, read_text
from bot.config.flows import read_flow
from bot.config.lookups import read_lookup
from bot.config.model import DAY, UTC, Config, Digest, Group
from bot.config.programs import parse_programs
from bot.config.settings import Settings
from bot.config.syntax import compose

_KEYS = (
    *("timezone", "language", "people", "groups", "channels", "defaults", "agents", "digest", "flows"),
    *("lookups", "retention", "history", "allow_webhooks"),
)


def load_config(path: Path) -> Config:
    return parse_config(read_text(path), str(path))


def load_home_config(settings: Settings) -> Config:
    """nodgate.yaml together with programs.yaml: all that is needed to judge calls."""
    return with_programs(load_config(settings.config), settings.programs)


def with_programs(config: Config, path: Path) -> Config:
    if not os.path.lexists(path):
        return config
    text = read_text(path)
    programs = parse_programs(text, str(path))
    agents = {name: replace(agent, programs=programs) for name, agent in config.agents.items()}
    return replace(config, agents=agents, programs_revision=_revision(text))


def _revision(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def parse_config(text: str, name: str = "nodgate.yaml") -> Config:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    top = Entry(compose(text, name), name, Path(name).name, 1).keys(_KEYS, required=["agents"])
    locale: dict[str, Any] = {
        "timezone": values.timezone(top["timezone"]) if "timezone" in top else UTC,
        "language": values.language(top["language"]) if "language" in top else "en",
    }
    warnings: list[str] = []
    directory = read_directory(top, locale)
    agents = read_agents(top, directory, warnings)
    flows = top["flows"].named() if "flows" in top else {}
    lookups = top["lookups"].named() if "lookups" in top else {}
    networks = top["allow_webhooks"].items() if "allow_webhooks" in top else []
    return Config(
        **locale,
        people=directory.people,
        groups=directory.groups,
        channels=directory.channels,
        agents=agents,
        flows={flow: read_flow(flow, entry, directory, agents) for flow, entry in flows.items()},
        lookups={lookup: read_lookup(lookup, entry, agents) for lookup, entry in lookups.items()},
        digest=_digest(top, directory),
        retention=_keeping_time(top["retention"]) if "retention" in top else 30 * DAY,
        history=_keeping_time(top["history"]) if "history" in top else None,
        allow_webhooks=tuple(map(values.network, networks)),
        warnings=tuple(warnings),
        text=text,
        revision=_revision(text),
    )


def without_leavers(config: Config, path: Path) -> Config:
    """The config less the people whom a file no longer lists, even if that file has mistakes."""
    try:
        top = Entry(compose(read_text(path), path.name), path.name, path.name, 1).pairs()
        listed = top["people"].pairs() if "people" in top else config.people
    except ConfigError:
        return config
    people = {
        name: replace(person, deputies=tuple(it for it in person.deputies if it in listed))
        for name, person in config.people.items()
        if name in listed
    }
    groups = {
        name: replace(group, people=tuple(it for it in group.people if it in people))
        for name, group in config.groups.items()
    }
    # Each becomes an empty group, since a rule left with no approvers would fall back on the agent's.
    groups |= {name: Group(name) for name in config.people if name not in people}
    return replace(config, people=people, groups=groups)


def _digest(top: Mapping[str, Entry], directory: Directory) -> Digest | None:
    if "digest" not in top or top["digest"].is_blank:
        return None
    readers = {"at": values.schedule, "weekly": values.weekly, "channels": directory.read_channels}
    found = top["digest"].read(readers)
    if "at" not in found and "weekly" not in found:
        raise top["digest"].error('`digest` needs `at`, as in "09:00", or `weekly`, as in "mon 09:00".')
    return Digest(found.get("at"), found.get("channels", tuple(directory.channels)), found.get("weekly"))


def _keeping_time(entry: Entry) -> float:
    seconds = values.duration(entry)
    if seconds < 7 * DAY:
        raise entry.expected("at least 7d, which is how long a webhook is retried")
    return seconds
