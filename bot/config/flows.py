"""The `flows` section: request forms that an operator declares."""

from collections.abc import Collection
from string import Formatter

from bot.config import values
from bot.config.directory import Directory, lay_over
from bot.config.entry import Entry
from bot.config.errors import quoted, suggestion
from bot.config.fields import read_fields
from bot.config.model import Flow, RiskName


def read_flow(name: str, entry: Entry, directory: Directory, agents: Collection[str]) -> Flow:
    found = entry.read(
        {
            "title": values.title,
            "description": Entry.prose,
            "fields": read_fields,
            "risk": values.one_of(RiskName),
            "approvers": directory.read_approvers,
            "channels": directory.read_channels,
            "quorum": directory.read_quorums,
            "webhook": values.webhook,
            "agents": lambda names: values.names(names, agents, "`agents`"),
            "timeout": values.duration,
        },
        required=["approvers"],
    )
    entries = entry.pairs()
    quorum = lay_over({}, found.pop("quorum", {})).get(found.get("risk", "high"), 1)
    flow = Flow(name, found.pop("title", name), **found, quorum=quorum)
    directory.check_quorum(entries.get("quorum", entry), [quorum], flow.approvers, name)
    _check_title(flow, entries.get("title", entry))
    return flow


def _check_title(flow: Flow, entry: Entry) -> None:
    for _, name, _, _ in Formatter().parse(flow.title):
        if name is not None and name not in flow.fields:
            raise entry.error(
                f"{quoted(name)} is not in this flow's `fields`. {suggestion(name, flow.fields)}"
            )
