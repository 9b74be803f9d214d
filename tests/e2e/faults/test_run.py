import asyncio
from copy import deepcopy

import pytest

from tests.e2e.faults import checks
from tests.e2e.faults.evidence import Ballot, Copy, Hook
from tests.e2e.faults.run import Run
from tests.postgres import find_binaries


def story_where(evidence, status, fits=lambda story: True):
    """The first request that asked a person and came to this status, with its record."""
    pairs = ((it, evidence.records[it.id]) for it in evidence.stories if it.verdict == "ask")
    return next((story, record) for story, record in pairs if record.status == status and fits(story))


def forgeries(evidence):
    """Each makes one thing go wrong in a copy of the evidence, and then names the check that must see it."""

    def approved(fits=lambda story: True):
        copy = deepcopy(evidence)
        return copy, *story_where(copy, "approved", fits)

    copy, story, record = approved()
    del copy.records[story.id]
    yield copy, checks.no_request_is_lost_or_doubled

    copy, story, record = approved()
    copy.stories.remove(story)
    yield copy, checks.no_request_is_lost_or_doubled

    copy, story, record = approved(lambda it: it.agent == "deployer")
    record.votes.clear()
    yield copy, checks.no_decision_is_lost

    copy, story, record = approved()
    story.ballots.append(Ballot("ana", "deny", "telegram", sent_at=1, acknowledged_at=2))
    yield copy, checks.no_decision_is_lost

    copy, story, record = approved()
    story.endings.add(("denied", record.decided_at))
    yield copy, checks.a_request_ends_once

    copy, story, record = approved()
    record.events["request.cancelled"] += 1
    yield copy, checks.a_request_ends_once

    copy, story, record = approved()
    for ballot in story.ballots:
        ballot.sent_at = record.deadline + 1
    yield copy, checks.an_ending_has_its_cause

    copy, story, record = approved()
    record.decided_by = "dee"
    yield copy, checks.an_ending_has_its_cause

    copy, story, record = approved()
    story.quorum = 3
    yield copy, checks.an_ending_has_its_cause

    copy, story, record = approved(lambda it: it.spends)
    story.spends.append("again")
    record.events["request.consumed"] += 1
    yield copy, checks.an_approval_is_spent_once

    copy, story, record = approved(lambda it: it.spends)
    del record.events["request.consumed"]
    yield copy, checks.an_approval_is_spent_once

    copy, story, record = approved()
    copy.hooks[story.id] = [it for it in copy.hooks[story.id] if not it.taken]
    yield copy, checks.an_owed_webhook_arrives_under_one_id

    copy, story, record = approved()
    copy.hooks[story.id].append(Hook("another id", "approved", taken=True))
    yield copy, checks.an_owed_webhook_arrives_under_one_id

    copy, story, record = approved()
    copy.hooks[story.id][0].signed = False
    yield copy, checks.every_webhook_is_signed

    for tapped in (False, True):  # either way, the server knows of it
        copy, story, record = approved(lambda it: it.agent == "deployer")
        copy.platforms["deployer"], copy.stories = ["slack"], [story]
        copy.records = {story.id: record}
        copy.copies[story.number] = [Copy("slack", has_buttons=True, tapped=tapped)]
        record.events["card.sent slack"] = int(not tapped)
        yield copy, checks.cards_show_how_things_stand

    copy = deepcopy(evidence)
    copy.platforms[story_where(copy, "pending", lambda it: it.agent == "deployer")[0].agent] = ["slack"]
    yield copy, checks.cards_show_how_things_stand

    for name, value, check in (
        ("leaks", {"a log"}, checks.no_secret_leaks),
        ("chain_problem", "Event 7 was changed.", checks.the_chain_is_intact),
        ("mishaps", ["A 500."], checks.the_servers_keep_their_heads),
    ):
        copy = deepcopy(evidence)
        setattr(copy, name, value)
        yield copy, check


@pytest.mark.timeout(400)  # a failing run first waits for the servers to catch up
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_what_always_holds_survives_a_short_run_and_the_checks_can_fail(tmp_path, needs, database):
    if database == "postgresql":
        needs(find_binaries(), "PostgreSQL")
    run = Run(tmp_path, database, requests=500, kills=2, seed=1)

    evidence = asyncio.run(run.play())

    assert checks.problems(evidence) == []
    counts = run.stage.counts
    assert (counts["kills"], counts["full disks"] + counts["PostgreSQL restarts"]) == (2, 1)
    assert counts["clock steps"] == counts["greedy spells"] == 1
    assert counts["PostgreSQL silences"] == (database == "postgresql")
    assert counts["requests"] > 500 and counts["calls repeated"] and counts["approvals spent"]
    assert counts["webhook attempts"] > counts["webhooks delivered"]
    caught = set()
    for forged, check in forgeries(evidence):
        assert {name for name, _ in checks.problems(forged)} == {check.__name__}
        caught.add(check)
    assert caught == {*checks.OF_THE_WHOLE, *checks.OF_EACH_REQUEST}
