"""What waits for a person, in the order and the groups of the Pending page."""

import hashlib
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import PureWindowsPath
from typing import NamedTuple

from bot.access import visibility
from bot.presentation.text import tool_of
from bot.web.request_context import Visit
from storage.engine.transaction import Transaction
from storage.listing import Filter
from storage.models import Request

PAGE_SIZE = 100
MAX_READ = 2000  # of a longer queue, the oldest and those of high risk are listed, and the rest move up
MAX_GROUPS = 12


class Group(NamedTuple):
    """Requests that do the same kind of thing in the same place."""

    agent: str
    project: str
    action: str

    @property
    def key(self) -> str:
        return hashlib.sha256(repr(tuple(self)).encode()).hexdigest()[:12]


class Queue(NamedTuple):
    query: dict[str, str]  # the parameters that chose it
    page: int
    requests: list[Request]  # on this page
    later: list[Request]  # on the pages after it
    total: int  # in all groups
    groups: list[tuple[Group, int]]


def read(tx: Transaction, visit: Visit) -> Queue:
    """High risk first, then the nearest deadline."""
    query = {name: visit.fields[name] for name in ("q", "group", "page") if name in visit.fields}
    where, page = Filter(text=visit.search_text()), visit.number("page") or 1
    found = {
        request.number: request
        for each in (where, replace(where, traits=["high"]))
        for request in islice(visibility.waiting(tx, visit.app, visit.actor, each), MAX_READ)
    }
    waiting = sorted(found.values(), key=lambda it: (it.risk != "high", it.deadline_at, it.number))
    groups = Counter(map(group_of, waiting))
    if "group" in query:
        chosen = next((it for it in groups if it.key == query["group"]), None)
        waiting = [it for it in waiting if group_of(it) == chosen]
    # The page stays when the queue shrinks under it, or an emptied last page would fill with earlier cards.
    start, end = (page - 1) * PAGE_SIZE, page * PAGE_SIZE
    largest = groups.most_common(MAX_GROUPS) if len(groups) > 1 else []
    return Queue(query, page, waiting[start:end], waiting[end:], len(found), largest)


def group_of(request: Request) -> Group:
    commands = [name for kind, name in request.terms.scopes if kind not in ("tool", "folder")]
    project = PureWindowsPath(request.terms.project or "").name  # which splits at either kind of slash
    return Group(request.agent, project, request.flow or ", ".join(commands) or tool_of(request))
