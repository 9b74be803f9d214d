import asyncio
import re
import resource
import sys

import pytest

from tests.fakes.chat import eventually


async def test_a_mistake_is_named_and_the_last_good_config_stays_in_force(nodgate):
    await nodgate.start({"rules": [{"tool": "drop_*", "deny": True}]})
    file = nodgate.home / "nodgate.yaml"
    good = file.read_text()
    nodgate.token()

    file.write_text(good.replace("rules:", "rulse:"))

    await eventually(lambda: nodgate.health()["config_problem"])
    assert "rules" in (await nodgate.cli("status")).out
    assert (await nodgate.ask(tool="drop_table"))["status"] == "denied"
    await nodgate.reconfigure()
    await eventually(lambda: not nodgate.health()["config_problem"])
    assert (await nodgate.ask(tool="drop_table"))["status"] == "pending"


async def test_a_server_does_not_start_on_a_config_without_approvers(nodgate):
    nodgate.configure({"approvers": []})
    ran = await nodgate.cli("serve")
    assert ran.code == 1
    assert "approvers" in ran.err


async def test_a_config_that_has_gone_missing_is_not_replaced_by_a_looser_one(nodgate):
    await nodgate.start(agents={"default": {"approvers": ["ana"], "trust": 0}})
    file = nodgate.home / "nodgate.yaml"
    file.unlink()

    assert (await nodgate.cli("token", "list")).code == 1

    assert not file.exists()


async def test_someone_deleted_from_people_is_out_though_a_group_still_names_them(nodgate, telegram):
    await nodgate.start({"approvers": ["ops"]}, groups={"ops": ["ana", "ben"]})
    asked, _ = await nodgate.ask(), (nodgate.token("ana"), nodgate.token("ben"))
    card = await telegram.card(telegram.users[0])
    file = nodgate.home / "nodgate.yaml"
    good = file.read_text()

    file.write_text(re.sub(r"  ben:\n.*\n", "", good))

    assert "'ben' is not in `people`" in (await telegram.post(telegram.users[0], "has a mistake")).text
    await telegram.tap(telegram.users[1], card, "Approve")
    assert (await nodgate.decide(asked, who="ben")).status == 401
    assert await nodgate.status(asked) == "pending"
    assert (await nodgate.cli("status")).code == 1
    assert len(telegram.posts_in(telegram.users[0], "has a mistake")) == 1

    file.write_text(good)
    await eventually(lambda: "ben" in nodgate.app.config.people)
    assert (await nodgate.decide(asked, who="ben"))["status"] == "approved"


async def test_a_rule_whose_approver_was_deleted_does_not_fall_to_the_agents_approvers(nodgate):
    await nodgate.start({"rules": [{"tool": "refund", "ask": "always", "approvers": ["cy"]}]})
    file, _ = nodgate.home / "nodgate.yaml", (nodgate.token(), nodgate.token("ana"))
    file.write_text(re.sub(r"  cy:.*\n", "", file.read_text()))
    await eventually(lambda: nodgate.health()["config_problem"])
    assert (await nodgate.decide(await nodgate.ask(tool="refund"))).status == 403


@pytest.mark.parametrize(("stays_open", "pause"), [(False, 1), (True, 3)])
async def test_a_file_that_is_still_being_written_takes_no_effect(nodgate, clock, stays_open, pause):
    if stays_open and sys.platform != "linux":
        pytest.skip("only Linux tells whether a file is open for writing")
    await nodgate.start(
        {"rules": [{"tool": "drop_*", "deny": True}]}, agents={"later": {"approvers": ["ana"]}}
    )
    waiting, _ = await nodgate.ask(who="later"), nodgate.token()
    file = nodgate.home / "nodgate.yaml"
    first, rules, rest = file.read_text().partition("    rules:")
    clock.skips = 0 if not stays_open else clock.skips

    with file.open("w") as writing:
        writing.write(first)
        writing.flush() if stays_open else writing.close()
        await asyncio.sleep(pause)
        in_force = nodgate.app.config
        with file.open("a") as more:
            more.write(rules + rest + "language: zh\n")

    assert (list(in_force.agents), len(in_force.agents["deployer"].rules)) == (["deployer", "later"], 1)
    await eventually(lambda: nodgate.app.config.language == "zh")
    assert await nodgate.status(waiting) == "pending"


async def test_files_that_cannot_be_opened_for_a_moment_are_tried_again(nodgate):
    await nodgate.spawn()
    pid, file = nodgate.process.pid, nodgate.home / "nodgate.yaml"
    assert (await nodgate.ask("mysql --password=tr0ub4dor-and-3")).status == 201
    usual = resource.prlimit(pid, resource.RLIMIT_NOFILE)

    resource.prlimit(pid, resource.RLIMIT_NOFILE, (3, usual[1]))
    nodgate.store({"DEPLOY_KEY": "an-opaque-value-from-the-vault"})
    file.write_text(file.read_text() + "language: zh\n")
    for said in ("nodgate.yaml cannot be read: Too many open files", "The vault stays as it was"):
        await eventually(lambda said=said: said in nodgate.log.read_text())
    resource.prlimit(pid, resource.RLIMIT_NOFILE, usual)

    await eventually(lambda: "Loaded the config" in nodgate.log.read_text())
    assert "opaque" not in str(await nodgate.details(await nodgate.ask("x an-opaque-value-from-the-vault")))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can tell that a file is open for writing")
async def test_a_command_waits_for_a_file_that_is_half_written_and_ends_nobodys_token(nodgate):
    await nodgate.start(agents={"other": {"approvers": ["ana"]}})
    token, path = nodgate.token("other"), nodgate.home / "nodgate.yaml"
    await nodgate.stop()
    first, marker, rest = path.read_text().partition("  other:")

    with path.open("w") as file:
        file.write(first)
        file.flush()
        command = asyncio.create_task(nodgate.cli("grants"))
        await asyncio.wait([command], timeout=2)
        file.write(marker + rest)

    assert (await command).code == 0
    await nodgate.start()
    assert (await nodgate.ask("ls", token=token)).status == 201
