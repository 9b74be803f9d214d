"""The package works away from the checkout, with only the libraries that it declares.

`make test-package` runs these, and its `PYTHON` says which interpreter to install for.
"""

import os
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).parents[2]
PYTHON = os.environ.get("PYTHON", sys.executable)


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=ROOT).stdout


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """Built from the source archive, so that a file which is missing from either is noticed."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder)
    return next(folder.glob("*.whl"))


@pytest.fixture
def repository():
    return f"git+{ROOT.as_uri()}"


def test_the_wheel_holds_every_file_of_the_packages_and_nothing_else(wheel):
    with ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}

    assert held == set(run("git", "ls-files", "bot", "adapters", "storage").splitlines())


@pytest.mark.parametrize("source", ["wheel", "repository"])
async def test_an_installed_copy_does_the_main_job(source, request, tmp_path, nodgate, telegram):
    target = tmp_path / "venv"
    run(PYTHON, "-m", "venv", target)
    package = request.getfixturevalue(source)
    run(target / "bin/pip", "install", "--no-compile", "--constraint", "constraints.txt", package)
    nodgate.program = target / "bin/nodgate"
    empty = {"NODGATE_HOME": str(tmp_path / "empty")}
    assert (await nodgate.cli("token", "person", "owner", env=empty, cwd=tmp_path)).code == 0

    await nodgate.spawn(language="zh")
    assert (await nodgate.ask("ls"))["status"] == "approved"
    asked = await nodgate.ask("npm install")
    card = await telegram.card(telegram.users[0], "中风险")
    await telegram.tap(telegram.users[0], card, "✅")

    assert (await nodgate.ended(asked))["status"] == "approved"
    assert (await nodgate.call("GET", "/", who=None)).status < 500
