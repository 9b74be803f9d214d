"""What always holds. Each check yields what it finds wrong."""

from tests.e2e.faults.evidence import seconds

ENDINGS = ("allowed", "refused", "approved", "denied", "expired", "cancelled")
ROUNDING = 0.002  # times are shown to the millisecond


def problems(evidence):
    """Pairs of a check's name and a finding."""
    found = [(check.__name__, it) for check in OF_THE_WHOLE for it in check(evidence)]
    for story in evidence.stories:
        if record := evidence.records.get(story.id):
            found += [
                (check.__name__, f"#{story.number}: {it}")
                for check in OF_EACH_REQUEST
                for it in check(evidence, story, record)
            ]
    return found


def no_request_is_lost_or_doubled(evidence):
    acknowledged = {story.id for story in evidence.stories}
    yield from (f"{it} is gone" for it in acknowledged - evidence.records.keys())
    yield from (f"{it} was made by a retry" for it in evidence.records.keys() - acknowledged)


def every_webhook_is_signed(evidence):
    return (f"{hook.id} is not" for hooks in evidence.hooks.values() for hook in hooks if not hook.signed)


def no_secret_leaks(evidence):
    return (f"one is in {place}" for place in evidence.leaks)


def the_chain_is_intact(evidence):
    return filter(None, [evidence.chain_problem])


def the_servers_keep_their_heads(evidence):
    return evidence.mishaps


def no_decision_is_lost(evidence, story, record):
    denied_by = record.decided_by if record.status == "denied" else None  # a denial replaces an approval
    for ballot in story.ballots:
        if ballot.acknowledged_at is None or ballot.person not in evidence.approvers:
            continue
        if ballot.via == "api":
            if (ballot.person, ballot.choice) not in record.votes and ballot.person != denied_by:
                yield f"{ballot} is not among the votes"
        # A tap is acknowledged even if it came too late. Either way, the request has ended by then.
        elif not record.decided_at or seconds(record.decided_at) > ballot.acknowledged_at + ROUNDING:
            yield f"it outlived {ballot}"
    if story.outcome != record.outcome:
        yield f"the outcome {story.outcome} became {record.outcome}"


def a_request_ends_once(evidence, story, record):
    if story.endings - {(record.status, record.decided_at)}:
        yield f"it is {record.status} since {record.decided_at}, but the agent was told {story.endings}"
    endings = sum(record.events[f"request.{kind}"] for kind in ENDINGS)
    if endings != (record.status != "pending"):
        yield f"it is {record.status}, and the audit log has {endings} endings"
    if record.status == "pending" and record.deadline < evidence.ended_at - 5:
        yield "it is pending past its deadline"


def an_ending_has_its_cause(evidence, story, record):
    def in_time(choice):
        timely = (it for it in story.ballots if it.choice == choice and it.sent_at < record.deadline)
        return {it.person for it in timely} & set(evidence.approvers)

    if any(person not in in_time(choice) for person, choice in record.votes):
        yield f"not all of {record.votes} were cast in time by an approver"
    if story.verdict != "ask":
        justified = record.status == {"allow": "approved", "deny": "denied"}[story.verdict]
    elif record.status == "approved":
        enough = len(in_time("approve")) >= story.quorum and record.decided_by in in_time("approve")
        justified = enough and seconds(record.decided_at) <= record.deadline
    elif record.status == "denied":
        justified = record.decided_by in in_time("deny")
    elif record.status == "expired":
        justified = seconds(record.decided_at) >= record.deadline - ROUNDING
    else:
        justified = record.status == "pending" or story.cancelled
    if not justified:
        yield f"nothing justifies {record} after {story}"


def an_approval_is_spent_once(evidence, story, record):
    if len(story.spends) > (record.status == "approved"):
        yield f"it is {record.status}, and was spent with {story.spends}"
    if len(story.spends) != record.events["request.consumed"]:
        yield f"it was spent with {story.spends}, and the audit log has {record.events['request.consumed']}"


def an_owed_webhook_arrives_under_one_id(evidence, story, record):
    hooks = evidence.hooks.get(story.id, [])
    if any(hook.taken for hook in hooks) != (story.verdict == "ask" and record.status != "pending"):
        yield f"it is {record.status}, and its webhooks are {hooks}"
    if len({hook.id for hook in hooks}) > 1 or any(hook.status != record.status for hook in hooks):
        yield f"it is {record.status}, and its webhooks differ: {hooks}"


def cards_show_how_things_stand(evidence, story, record):
    """A copy whose reply was lost is unknown to the server until it is tapped, so it may keep its buttons."""
    for platform in evidence.platforms.get(story.agent, ()):
        copies = [it for it in evidence.copies.get(story.number, ()) if it.platform == platform]
        if record.status == "pending":
            if not copies or not all(it.has_buttons for it in copies):
                yield f"it is pending, with no card to tap in {platform}"
        elif sum(not it.has_buttons for it in copies) < min(
            record.events[f"card.sent {platform}"], len(copies)
        ):
            yield f"it has ended, but a card in {platform} keeps its buttons"
        elif any(it.has_buttons and it.tapped for it in copies):
            yield f"it has ended, but the card that was tapped in {platform} keeps its buttons"


OF_THE_WHOLE = (
    no_request_is_lost_or_doubled,
    every_webhook_is_signed,
    no_secret_leaks,
    the_chain_is_intact,
    the_servers_keep_their_heads,
)
OF_EACH_REQUEST = (
    no_decision_is_lost,
    a_request_ends_once,
    an_ending_has_its_cause,
    an_approval_is_spent_once,
    an_owed_webhook_arrives_under_one_id,
    cards_show_how_things_stand,
)
