"""A quorum that names groups."""

import itertools
import random

import pytest

from bot.config import quorums
from bot.config.errors import ConfigError
from bot.config.load import parse_config
from tests.fakes.chat import eventually

GROUPS = {"platform": ["ana", "ben", "cy"], "security": ["cy", "dee"]}
BOTH = {"approvers": ["platform", "security"], "quorum": {"high": {"platform": 1, "security": 1}}}
HIGH = "pm2 restart app"


async def test_two_of_one_group_are_not_enough_and_the_card_says_who_is_missing(nodgate, telegram):
    await nodgate.start(BOTH, groups=GROUPS)
    asked = await nodgate.ask(HIGH)
    card = await telegram.card(telegram.users[0], "Needs 1 from platform, 1 from security")

    for who in ("ana", "ben"):
        assert (await nodgate.decide(asked, who=who))["status"] == "pending"

    await eventually(lambda: "Approved so far: Ana, Ben. Needs 1 from security" in card.text)
    assert (await nodgate.details(asked))["waiting_for"] == ["cy", "dee"]
    assert (await nodgate.decide(asked, who="dee"))["status"] == "approved"


@pytest.mark.parametrize("order", [("cy", "ana"), ("ana", "cy"), ("cy", "dee"), ("dee", "cy")])
async def test_someone_in_both_groups_fills_one_place_whichever_is_needed(nodgate, order):
    await nodgate.start(BOTH, groups=GROUPS)
    asked = await nodgate.ask(HIGH)
    assert [(await nodgate.decide(asked, who=who))["status"] for who in order] == ["pending", "approved"]


async def test_the_card_asks_for_the_group_that_someone_is_left_in(nodgate, telegram):
    await nodgate.start(BOTH, groups=GROUPS | {"security": ["cy"]})
    await nodgate.decide(await nodgate.ask(HIGH), who="cy")
    await telegram.card(telegram.users[0], "Approved so far: Cy. Needs 1 from platform")


async def test_after_someone_in_both_groups_anyone_in_either_is_waited_for(nodgate):
    await nodgate.start(BOTH, groups=GROUPS)
    assert (await nodgate.decide(await nodgate.ask(HIGH), who="cy"))["waiting_for"] == ["ana", "ben", "dee"]


async def test_no_grant_stands_in_for_even_one_place_of_a_group(nodgate):
    await nodgate.start({"approvers": ["platform", "security"], "quorum": {"security": 1}}, groups=GROUPS)
    asked = await nodgate.ask()
    assert (await nodgate.details(asked))["offers"] == []
    assert (await nodgate.decide(asked))["status"] == "pending"
    assert (await nodgate.decide(asked, who="dee"))["status"] == "approved"


async def test_a_group_that_a_new_config_asks_for_is_needed_by_a_waiting_request(nodgate):
    await nodgate.start(BOTH | {"quorum": {"high": 3}}, groups=GROUPS)
    asked = await nodgate.ask(HIGH)
    await nodgate.reconfigure(BOTH | {"quorum": {"high": {"dee": 1}}}, groups=GROUPS)
    statuses = [(await nodgate.decide(asked, who=who))["status"] for who in ("ana", "ben", "cy", "dee")]
    assert statuses == ["pending", "pending", "pending", "approved"]


async def test_a_rule_that_drops_a_group_must_match_the_whole_call(nodgate):
    rule = {"tool": "Bash", "when": {"command": "pm2 restart staging"}, "quorum": 2}
    await nodgate.start(BOTH | {"rules": [rule]}, groups=GROUPS)
    for command, status in (("pm2 restart staging", "approved"), (f"pm2 restart staging; {HIGH}", "pending")):
        asked = await nodgate.ask(command)
        await nodgate.decide(asked)
        assert (await nodgate.decide(asked, who="ben"))["status"] == status


@pytest.mark.parametrize(
    ("agent", "problem"),
    [
        ("approvers: [a], quorum: {high: {a: 1, b: 1}}", "too few of b"),
        ("approvers: [ana], quorum: {high: {c: 1}}", "too few of c"),
        ("approvers: [a], quorum: {high: {platform: 1}}", "platform"),
        ("approvers: [a], quorum: {high: {}}", "is empty"),
    ],
)
def test_a_quorum_of_groups_that_cannot_be_met_is_refused(agent, problem):
    head = "people: {ana: {}, ben: {}}\ngroups: {a: [ana], b: [ana], c: [ben]}\n"
    text = f"{head}agents: {{x: {{{agent}}}}}"
    with pytest.raises(ConfigError, match=problem):
        parse_config(text)


def test_the_assignment_is_as_good_as_trying_every_one():
    chance, names, groups = random.Random(1), "abcde", "xy"
    for _ in range(400):
        quorum = {group: chance.randint(1, 2) for group in chance.sample([*groups, ""], chance.randint(1, 2))}
        members = {group: chance.sample(names, chance.randint(1, 3)) for group in groups} | {"": names}
        says = {human: chance.sample(names, chance.randint(0, 2)) for human in chance.sample(names, 3)}
        places = [group for group, n in quorum.items() for _ in range(n)]
        options = [
            [None, *((say, at) for say in own for at, group in enumerate(places) if say in members[group])]
            for own in says.values()
        ]
        tries = ([it for it in picked if it] for picked in itertools.product(*options))
        best = max(
            len(it) for it in tries if len({say for say, _ in it}) == len({at for _, at in it}) == len(it)
        )

        as_whom, missing = quorums.fill(
            quorum, says, lambda say, group, members=members: say in members[group]
        )

        assert len(places) - len(missing) == best == len(as_whom) == len(set(as_whom.values()))
