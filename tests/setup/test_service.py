"""`nodgate service`, against a stand-in for `systemctl` that runs the unit's own command."""

import os
import plistlib
import shutil
import subprocess
import sys

import pytest

from bot.setup.service import Launchd, Systemd
from tests.fakes.chat import eventually

SYSTEMCTL = f"""#!{sys.executable}
import os, shlex, signal, subprocess, sys
from pathlib import Path
assert sys.argv[1] == "--user"
pid = Path.home() / "pid"
if sys.argv[2] == "restart":
    lines = (Path.home() / ".config/systemd/user" / sys.argv[3]).read_text().splitlines()
    values = lambda key: [shlex.split(it.partition("=")[2]) for it in lines if it.startswith(key + "=")]
    env = dict(it.split("=", 1) for [it] in values("Environment")) | dict(HOME=str(Path.home()))
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    pid.write_text(str(subprocess.Popen(values("ExecStart")[0], env=env, cwd="/", **quiet).pid))
elif sys.argv[2:4] == ["disable", "--now"]:
    os.kill(int(pid.read_text()), signal.SIGTERM)
"""


@pytest.fixture
def systemctl(nodgate):
    program = nodgate.folder / "bin/systemctl"
    program.parent.mkdir()
    program.write_text(SYSTEMCTL)
    program.chmod(0o755)
    nodgate.extra_env = {"PATH": str(program.parent)}
    nodgate.configure()
    return program


async def test_the_service_serves_this_home_until_it_is_uninstalled(nodgate, systemctl):
    unit = nodgate.folder / ".config/systemd/user/nodgate.service"
    try:
        installed = await nodgate.cli("service", "install", env={"NODGATE_TOKEN": "an-agents-token"})
        assert nodgate.url in installed.out, installed.err
        assert (await nodgate.ask("ls"))["status"] == "approved"
        assert "an-agents-token" not in unit.read_text()
    finally:
        removed = await nodgate.cli("service", "uninstall")
    assert ("Stopped" in removed.out, unit.exists()) == (True, False)

    async def stopped():
        return "None is running" in (await nodgate.cli("doctor")).out

    await eventually(stopped, 60)
    assert "No service" in (await nodgate.cli("service", "uninstall")).out


async def test_a_secret_is_never_copied_into_the_unit(nodgate, systemctl):
    done = await nodgate.cli("service", "install", env={"HTTPS_PROXY": "http://me:hunter2@127.0.0.1:1"})
    assert (done.code, "HTTPS_PROXY holds a secret" in done.err, "hunter2" in done.err) == (1, True, False)


async def test_without_a_service_manager_it_says_so_and_leaves_no_unit(nodgate, systemctl):
    systemctl.write_text("#!/bin/sh\necho Failed to connect to bus >&2; exit 1")
    done = await nodgate.cli("service", "install")
    assert (done.code, "Failed to connect to bus" in done.err) == (1, True)
    assert not list(nodgate.folder.rglob("nodgate.service"))


def test_systemd_itself_accepts_a_unit_with_awkward_paths(tmp_path, needs):
    analyze = needs(shutil.which("systemd-analyze"), "systemd")
    program = tmp_path / "50% of $HOME/nodgate"
    program.parent.mkdir()
    program.touch(mode=0o755)
    unit = tmp_path / "nodgate.service"
    unit.write_bytes(Systemd().text([str(program), "serve"], {"NODGATE_HOME": '/a "b" 100%\\'}))
    done = subprocess.run([analyze, "verify", unit], capture_output=True, text=True, env={"PATH": os.defpath})
    assert (done.returncode, "nodgate.service" in done.stderr) == (0, False), done.stderr


def test_the_launchd_job_starts_at_login_and_is_kept_alive():
    job = plistlib.loads(Launchd().text(["/a & b/nodgate", "serve"], {"NODGATE_HOME": "/<home>"}))
    assert job["ProgramArguments"] == ["/a & b/nodgate", "serve"]
    assert (job["EnvironmentVariables"], job["RunAtLoad"], job["KeepAlive"]) == (
        {"NODGATE_HOME": "/<home>"},
        True,
        True,
    )
