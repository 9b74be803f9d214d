"""The package works away from the checkout, however it was installed."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


def run(*command):
    subprocess.run(command, check=True, capture_output=True)


def wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def repository(folder):
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, repository])
async def test_an_installed_copy_does_the_main_job(source, tmp_path, nodgate, telegram):
    target = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", target)
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        target / "bin/python",
        "install",
        "--no-deps",
        source(tmp_path),
    )
    # The libraries come from this environment. The path entry that leads to the checkout does not.
    packages = next(target.glob("lib/*/site-packages"))
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    nodgate.program = target / "bin/nodgate"
    nodgate.extra_env["NODGATE_HOME"] = str(tmp_path / "empty")
    assert (await nodgate.cli("token", "person", "owner", cwd=tmp_path)).code == 0
    del nodgate.extra_env["NODGATE_HOME"]

    await nodgate.spawn(language="zh")
    asked = await nodgate.ask()
    card = await telegram.card(telegram.users[0])
    await telegram.tap(telegram.users[0], card, "✅")

    assert (await nodgate.ended(asked))["status"] == "approved"
    assert (await nodgate.call("GET", "/", who=None)).status < 500
