from adapters.interface import DeliveryError
from bot.config.load import parse_config
from bot.group_membership import GroupMembership

CONFIG = """
groups: {oncall: {discord: "4"}}
agents: {deployer: {approvers: [oncall]}}
"""


async def test_a_platform_that_asks_us_to_wait_is_not_asked_again_until_then(clock):
    config, membership, calls = parse_config(CONFIG), GroupMembership(clock), []

    async def lookup(platform, group):
        calls.append(group)
        raise DeliveryError("Wait.", retry_after=30)

    membership.lookup = lookup
    for seconds in (0, 1, 20, 10):
        clock.advance(seconds)
        await membership.refresh(config, ["oncall"])

    assert len(calls) == 2
