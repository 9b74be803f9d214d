"""No human counts twice, even with an account that nodgate cannot tell is theirs."""

import pytest

GROUPS = {"oncall": {"slack": "S0ONCALL"}}
PAIR = {"approvers": ["ben", "cy", "oncall"], "quorum": {"medium": 2}, "channels": ["slack-group"]}


@pytest.mark.parametrize("first", ["named", "unpaired"])
async def test_an_unpaired_account_that_may_be_an_earlier_voter_does_not_count(nodgate, slack, first):
    bens_account = slack.users[1]
    slack.usergroups["S0ONCALL"] = {bens_account}
    await nodgate.start(PAIR, groups=GROUPS, people={"ben": {"telegram": "111"}})
    asked = await nodgate.ask()
    card = await slack.card(slack.groups[0])
    votes = [lambda: nodgate.decide(asked, who="ben"), lambda: slack.tap(bens_account, card, "Approve")]

    for vote in votes if first == "named" else reversed(votes):
        await vote()

    assert await nodgate.status(asked) == "pending"
    assert (await nodgate.decide(asked, who="cy"))["status"] == "approved"


async def test_accounts_on_one_messenger_are_different_people(nodgate, slack):
    slack.usergroups["S0ONCALL"] = {slack.users[4]}
    await nodgate.start(PAIR, groups=GROUPS)
    asked = await nodgate.ask()

    await slack.tap(slack.users[4], await slack.card(slack.groups[0]), "Approve")

    assert (await nodgate.decide(asked, who="ben"))["status"] == "approved"


async def test_an_unpaired_account_that_may_be_the_requester_cannot_approve(nodgate, slack):
    slack.usergroups["S0ONCALL"] = {slack.users[1]}
    agent = {"approvers": ["cy", "oncall"], "self_approval": False, "channels": ["slack-group"]}
    await nodgate.start(agent, groups=GROUPS, people={"ben": {"telegram": "111"}})
    asked = await nodgate.ask(token=nodgate.token(person="ben"))

    await slack.tap(slack.users[1], await slack.card(slack.groups[0]), "Approve")

    assert (await nodgate.events(asked))[-1] == "vote.refused"
    assert await nodgate.status(asked) == "pending"
