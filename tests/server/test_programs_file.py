"""programs.yaml in a home. The commands here are text to classify: none is ever run."""

import json

import pytest

from tests.fakes.chat import eventually

PROGRAMS = "acme:\n  rules:\n    - low: status\n    - high: ship\n"


@pytest.mark.strict
async def test_the_server_follows_the_file_and_keeps_the_last_good_one(nodgate):
    nodgate.configure()
    file = nodgate.home / "programs.yaml"
    file.write_text(PROGRAMS)
    await nodgate.spawn()
    assert (await nodgate.ask("acme status"))["status"] == "approved"

    file.write_text(PROGRAMS.replace("low", "lwo"))
    await eventually(lambda: nodgate.health()["config_problem"])
    assert "programs.yaml, line 3" in nodgate.health()["config_problem"]
    assert (await nodgate.ask("acme status"))["status"] == "approved"

    file.write_text(PROGRAMS.replace("low", "medium"))
    await eventually(lambda: not nodgate.health()["config_problem"])
    assert (await nodgate.ask("acme status"))["status"] == "pending"


async def test_check_doctor_and_backup_go_by_the_file(nodgate, tmp_path):
    nodgate.configure()
    nodgate.token()
    file = nodgate.home / "programs.yaml"
    file.write_text(PROGRAMS)

    assert json.loads((await nodgate.cli("check", "--json", "acme ship")).out)["risk"] == "high"
    assert "programs.yaml" in (await nodgate.cli("doctor")).out
    assert (await nodgate.cli("backup", str(tmp_path / "copy"))).code == 0
    assert (tmp_path / "copy/programs.yaml").read_text() == PROGRAMS

    file.write_text("acme: hihg\n")
    for command in (("check", "ls"), ("doctor",), ("serve",)):
        ran = await nodgate.cli(*command)
        assert ran.code == 1 and "programs.yaml, line 1" in ran.out + ran.err


async def test_an_agent_that_touches_the_file_is_high(nodgate):
    nodgate.configure()
    for command in (f"echo 'rm: low' >> {nodgate.home}/programs.yaml", f"rm {nodgate.home}/programs.yaml"):
        assert "touches nodgate itself" in (await nodgate.cli("check", command)).out
