"""What was seen from outside the servers, as plain values."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime


def seconds(timestamp):
    return datetime.fromisoformat(timestamp).timestamp()


@dataclass(slots=True)
class Ballot:
    person: str
    choice: str
    via: str
    sent_at: float
    acknowledged_at: float | None = None


@dataclass(slots=True)
class Story:
    """One request, as its agent and its deciders lived it."""

    agent: str
    quorum: int
    verdict: str  # what the policy must say: allow, ask or deny
    id: str = ""
    number: int = 0
    endings: set[tuple[str, str]] = field(default_factory=set)  # each status and time that the agent was told
    ballots: list[Ballot] = field(default_factory=list)
    cancelled: bool = False  # whether the agent tried to
    spends: list[str] = field(default_factory=list)  # the keys with which it was spent
    outcome: str | None = None


@dataclass(slots=True)
class Record:
    """One request, as the API and the audit log tell of it at the end."""

    status: str
    deadline: float
    decided_at: str | None
    decided_by: str | None
    votes: list[tuple[str, str]]
    outcome: str | None
    events: Counter = field(default_factory=Counter)  # by kind; a card's is "card.sent PLATFORM"


@dataclass(slots=True)
class Hook:
    id: str
    status: str | None
    taken: bool
    signed: bool = True


@dataclass(slots=True)
class Copy:
    """A card in a chat."""

    platform: str
    has_buttons: bool
    tapped: bool  # by an approver, and acknowledged


@dataclass
class Evidence:
    approvers: tuple[str, ...]
    platforms: dict[str, list[str]]  # where each agent's cards go
    stories: list[Story]
    records: dict[str, Record]  # by request id, as are the hooks
    hooks: dict[str | None, list[Hook]]
    copies: dict[int, list[Copy]]  # by request number
    leaks: set[str]
    chain_problem: str | None
    mishaps: list[str]
    ended_at: float
