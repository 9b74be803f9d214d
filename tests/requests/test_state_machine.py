"""The lifecycle on a real database, against a model that fits on a page."""

import asyncio
import itertools
import json
import uuid
from dataclasses import dataclass, field

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from bot.access import tokens
from bot.access.actors import Actor
from bot.clock import Clock
from bot.config.model import DAY
from bot.errors import ClientError
from bot.requests import absences, agent_actions, intake, limits, timers, voting
from storage import audit, requests, webhooks
from tests.harness import PEOPLE, Nodgate

OWN, PLATFORM, SECURITY = {"ana", "ben"}, {"ana", "ben", "cy"}, {"cy"}
# Each place of an agent's quorum, as those whose say can fill it.
QUORUMS = {"deployer": [OWN], "pair": [OWN, OWN], "teams": [PLATFORM, SECURITY]}
DEPUTIES = {"ana": ["dee"], "cy": ["dee", "ana"], "dee": ["cy"]}
BUDGETED, BUDGET = "npm test", {60: 1, DAY: 2}  # calls, by seconds
RISKS = {
    "ls": "low",
    "npm install": "medium",
    "make": "medium",
    BUDGETED: "medium",
    "rm -rf /srv/data": "high",
}
MOST_PENDING, MOST_A_MINUTE, REMIND_AFTER, TEN_MINUTES = 4, 5, 30, 600

agents = st.sampled_from(["deployer", "teams", *QUORUMS])
commands = st.sampled_from(["npm install", BUDGETED, *RISKS])
timeouts = st.sampled_from([60, 900])
recent = st.integers(0, 3)  # which request, counting back from the latest


class StillClock(Clock):
    time = 1_800_000_000

    def now(self):
        return self.time


@dataclass
class Expected:
    agent: str
    command: str
    body: dict
    key: str
    created: int
    deadline: int
    status: str
    asked: bool
    grantable: bool
    ended: int | None
    number: int = 0
    id: str = ""
    votes: dict = field(default_factory=dict)
    says: dict = field(default_factory=dict)  # whose say each voter had
    reminded: bool = False
    spent_with: str | None = None
    outcome: str | None = None


def is_met(places, says):
    """Tries every way to give each place a different human with a different say."""
    pairs = [(human, say) for human in says for say in says[human]]
    return any(
        len(dict(tried)) == len({say for _, say in tried}) == len(places)
        and all(say in place for (_, say), place in zip(tried, places, strict=True))
        for tried in itertools.permutations(pairs, len(places))
    )


class Lifecycle(RuleBasedStateMachine):
    def __init__(self, app, run, agent_tokens):
        super().__init__()
        self.app, self.run, self.tokens = app, run, agent_tokens
        self.known, self.denied_at, self.granted_at = [], {}, {}
        self.away_until, self.charged_at = {}, {agent: [] for agent in QUORUMS}
        self.jump(30 * DAY)  # all that the last example left has lapsed
        self.fire_timers()

    @property
    def now(self):
        return self.app.clock.time

    @initialize(agent=agents)
    def begin(self, agent):
        self.submit(agent, "npm install", 60)

    @rule(agent=agents, command=commands, timeout=timeouts)
    def submit(self, agent, command, timeout, old=None):
        body = {"tool": "Bash", "arguments": {"command": command}, "timeout": f"{timeout}s"}
        body["context"] = {"cwd": "/srv/app"} | ({"supersedes": old.id} if old else {})
        charged = self.charged_at[agent]
        fits = command == BUDGETED and all(
            sum(at > self.now - seconds for at in charged) < most for seconds, most in BUDGET.items()
        )
        firm = bool(old) or RISKS[command] == "high" or (command == BUDGETED and not fits)
        call = agent, command
        if self.now < self.denied_at.get(call, 0) + TEN_MINUTES:
            status = "denied"
        elif not firm and (RISKS[command] == "low" or fits or self.now < self.granted_at.get(call, 0) + DAY):
            status = "approved"
        else:
            status = "pending"
        asks, key = status == "pending", uuid.uuid4().hex
        asked = [it for it in self.known if it.agent == agent and it.asked]
        full = sum(it.status == "pending" and it is not old for it in asked) >= MOST_PENDING
        hasty = sum(it.created > self.now - 60 for it in asked) >= MOST_A_MINUTE

        receipt = self._submit(agent, body, key)

        if asks and (full or hasty):
            assert receipt == "rate_limited"
            return
        assert (receipt.request.cause == "budget") == (asks and command == BUDGETED and not fits)
        if fits and status != "denied":
            charged.append(self.now)
        if asks and old and old.status == "pending":
            self._end(old, "cancelled")
        grantable, ended = not firm and len(QUORUMS[agent]) == 1, None if asks else self.now
        new = Expected(
            agent, command, body, key, self.now, self.now + timeout, status, asks, grantable, ended
        )
        new.number, new.id = receipt.request.number, receipt.request.id
        assert receipt.new and all(new.number == it.number + 1 for it in self.known[-1:])
        self.known.append(new)

    @rule(which=recent, command=commands)
    def supersede(self, which, command):
        old = self._pick(which)
        self.submit(old.agent, command, 60, old)

    @rule(which=recent, same=st.booleans())
    def replay(self, which, same):
        it = self._pick(which)
        receipt = self._submit(it.agent, it.body if same else it.body | {"timeout": "1s"}, it.key)
        if same:
            assert (receipt.new, receipt.request.number) == (False, it.number)
        else:
            assert receipt == "idempotency_conflict"

    @rule(which=recent, person=st.sampled_from(PEOPLE), grant=st.booleans())
    def approve(self, which, person, grant):
        self.vote(which, person, "approve", grant)

    @rule(which=recent, people=st.permutations(PEOPLE))
    def approve_in_turn(self, which, people):
        for person in people[:3]:
            self.vote(which, person, "approve")

    @rule(person=st.sampled_from(list(DEPUTIES)), seconds=st.sampled_from([60, DAY, DAY, 0]))
    def go_away_or_come_back(self, person, seconds):
        self.away_until[person], actor = self.now + seconds, Actor(person, "api")
        if seconds:
            self.app.db.write_now(lambda tx: absences.leave(tx, self.app, actor, seconds))
        else:
            self.app.db.write_now(lambda tx: absences.come_back(tx, self.app, actor))

    @rule(
        which=recent,
        person=st.sampled_from(PEOPLE),
        choice=st.sampled_from(["approve", "deny"]),
    )
    def vote(self, which, person, choice, grant=False):
        it, refusal = self._pick(which), None
        ending = {"approve": "approved", "deny": "denied"}[choice]
        self._expire(it)
        absent = {name for name, until in self.away_until.items() if until > self.now}
        says = {person, *(name for name in absent if person in DEPUTIES[name])}
        says &= set().union(*QUORUMS[it.agent])
        nothing_new = it.status == "pending" and says <= it.says.get(person, set())
        if not says:
            refusal = "not_an_approver"
        elif it.votes.get(person) == choice and (nothing_new or it.status == ending):
            pass
        elif it.status != "pending":
            refusal = "already_terminal"
        elif grant and not (it.grantable and person in OWN):
            refusal = "not_offered"
        else:
            it.votes[person], it.says[person] = choice, says | it.says.get(person, set())
            if choice == "deny" or is_met(QUORUMS[it.agent], it.says):
                self._end(it, ending)
            if grant or choice == "deny":
                (self.granted_at if grant else self.denied_at)[it.agent, it.command] = self.now
        response = voting.Response(Actor(person, "api"), choice, offer="grant" if grant else None)
        assert self._refusal(voting.respond(self.app, it.id, response)) == refusal

    @rule(which=recent)
    def cancel(self, which):
        it = self._pick(which)
        self._expire(it)
        if it.status == "pending":
            self._end(it, "cancelled")
        refusal = self._change(
            it, lambda tx, request: agent_actions.cancel(tx, self.app, self.tokens[it.agent], it.id)
        )
        assert refusal == (None if it.status == "cancelled" else "already_terminal")

    @rule(which=recent, key=st.sampled_from(["a", "b", ""]))
    def consume(self, which, key):
        it, refusal = self._pick(which), None
        if it.status != "approved":
            refusal = "not_approved"
        elif it.spent_with is not None:
            refusal = None if key and key == it.spent_with else "already_consumed"
        elif self.now >= max(it.deadline, it.ended + TEN_MINUTES):
            refusal = "approval_expired"
        else:
            it.spent_with = key
        assert (
            self._change(it, lambda tx, request: agent_actions.consume(tx, self.app, request, key or None))
            == refusal
        )

    @rule(which=recent, outcome=st.sampled_from(["succeeded", "failed"]))
    def report(self, which, outcome):
        it, refusal = self._pick(which), None
        if it.spent_with is None:
            refusal = "not_consumed"
        elif it.outcome not in (None, outcome):
            refusal = "outcome_conflict"
        else:
            it.outcome = outcome
        assert (
            self._change(it, lambda tx, request: agent_actions.report(tx, request, outcome, None)) == refusal
        )

    @rule(seconds=st.sampled_from([1, 30, 59, 60, 599, 600, 900, DAY - 1, DAY]))
    def jump(self, seconds):
        self.app.clock.time += seconds

    @rule()
    def fire_timers(self):
        for it in self.known:
            self._expire(it)
            it.reminded |= it.status == "pending" and self.now >= it.created + REMIND_AFTER
        self.app.db.write_now(lambda tx: timers.fire(tx, self.app))

    @invariant()
    def the_database_agrees(self):
        self.app.db.read_now(self._compare)

    def _compare(self, tx):
        for agent in QUORUMS:
            pending = sum((it.agent, it.status) == (agent, "pending") for it in self.known)
            assert limits.pending(tx, agent) == pending
        for it in self.known:
            found = requests.get(tx, it.number)
            assert (found.status, found.decided_at, found.outcome) == (it.status, it.ended, it.outcome)
            assert {vote.person: vote.choice for vote in found.votes} == it.votes
            assert len(webhooks.of_request(tx, it.number)) == (it.asked and it.status != "pending")
            kinds = [event.kind for event in audit.of_request(tx, it.number)]
            story = ["asked" if it.asked else "allowed" if it.status == "approved" else "refused"]
            story += ["reminded"] * it.reminded + [it.status] * (it.asked and it.status != "pending")
            story += ["consumed"] * (it.spent_with is not None) + [it.outcome] * bool(it.outcome)
            assert [kind for kind in kinds if kind.startswith("request.")] == [f"request.{s}" for s in story]

    def _pick(self, which):
        return self.known[-1 - which % len(self.known)]

    def _expire(self, it):
        if it.status == "pending" and self.now >= it.deadline:
            self._end(it, "expired")

    def _end(self, it, status):
        it.status, it.ended = status, self.now

    def _submit(self, agent, body, key):
        try:
            return self.run(intake.submit(self.app, self.tokens[agent], json.dumps(body).encode(), key))
        except ClientError as refusal:
            return refusal.code

    def _change(self, it, change):
        return self._refusal(self.app.db.write(lambda tx: change(tx, requests.get(tx, it.number))))

    def _refusal(self, work):
        try:
            self.run(work)
        except ClientError as refusal:
            return refusal.code
        return None


@pytest.mark.on_both_databases
def test_any_order_of_events_leaves_what_the_model_expects(tmp_path, database_url):
    home = Nodgate(tmp_path, StillClock(), database_url)
    deployer = {
        "approvers": ["ana", "ben"],
        "channels": [],
        "webhook": f"{home.url}/never-sent",
        "remind_after": f"{REMIND_AFTER}s",
        "limits": {"pending": MOST_PENDING, "minute": MOST_A_MINUTE},
        "rules": [
            {
                "tool": "Bash",
                "when": {"command": BUDGETED},
                "ask": "never",
                "budget": {"minute": BUDGET[60], "day": BUDGET[DAY]},
            }
        ],
    }
    teams = {"approvers": ["platform", "security"], "quorum": {"platform": 1, "security": 1}}
    home.configure(
        deployer,
        people={name: {"deputies": deputies} for name, deputies in DEPUTIES.items()},
        groups={"platform": sorted(PLATFORM), "security": sorted(SECURITY)},
        agents={"pair": deployer | {"quorum": 2}, "teams": deployer | teams},
    )
    texts = {agent: home.token(agent) for agent in QUORUMS}
    with home.open() as app, asyncio.Runner() as runner:
        found = {name: runner.run(tokens.authenticate(app, text, "agent")) for name, text in texts.items()}
        run_state_machine_as_test(
            lambda: Lifecycle(app, runner.run, found),
            settings=settings(
                derandomize=True,
                phases=[Phase.generate],  # shrinking takes minutes, and forty steps can be read
                deadline=None,
                database=None,
                max_examples=25 if database_url else 100,
                stateful_step_count=40,
                suppress_health_check=list(HealthCheck),
            ),
        )
