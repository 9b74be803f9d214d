from bot.config.load import load_config


async def test_a_leavers_token_grant_and_vote_end_and_the_gap_is_named(nodgate, telegram):
    await nodgate.spawn({"approvers": ["ben", "ana"], "quorum": {"high": 2}})
    await nodgate.decide(await nodgate.ask(), who="ana", offer="grant")
    waiting = await nodgate.ask("rm -rf /srv/data")
    await nodgate.decide(waiting, who="ana")

    ran = await nodgate.cli("person", "remove", "ana")

    assert ran.code == 0, ran
    for words in ("agents > deployer > approvers", "channels: telegram.", "no channel left", "No admin"):
        assert words in ran.out
    assert (await nodgate.decide(waiting, who="ana")).status == 401
    assert (await nodgate.ask())["status"] == "pending"
    after = await nodgate.decide(waiting, who="ben")
    assert (after["status"], [it["person"] for it in after["votes"]]) == ("pending", ["ben"])


async def test_it_needs_no_server_and_refuses_a_name_that_it_does_not_know(nodgate):
    nodgate.configure(groups={"oncall": {"slack": "S0ONCALL"}})
    assert "in oncall on Slack" in (await nodgate.cli("person", "remove", "ben")).out
    assert list(load_config(nodgate.home / "nodgate.yaml").people) == ["ana", "cy", "dee"]

    again = await nodgate.cli("person", "remove", "ben")

    assert (again.code, "no person ben" in again.err) == (1, True)
