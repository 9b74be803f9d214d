"""What holds in every coding agent, when it runs without a terminal."""

import asyncio

import pytest

from tests.fakes.chat import eventually
from tests.real.runtimes import PATIENCE


@pytest.mark.parametrize("runtime", ["claude-code", "codex", "gemini", "hermes"], indirect=True)
async def test_a_routine_call_runs_an_approved_one_too_and_a_denials_reason_reaches_the_model(
    runtime, nodgate, telegram
):
    ana, telegram.enforce_rates = telegram.users[0], False
    await nodgate.start({"rules": [{"tool": "*", "when": {"command": "touch *"}, "ask": "always"}]})
    runtime.write("agent.env", f"NODGATE_URL={nodgate.url}\nNODGATE_TOKEN={nodgate.token()}\n")
    await runtime.nodgate("--env-file", runtime.home / "agent.env", "hook", "install", runtime.name)
    (runtime.project / "seen-by-ls").touch()
    runtime.model.script = [runtime.shell(it) for it in ("ls", "touch approved", "touch denied")]

    turn = asyncio.create_task(runtime.run())
    await eventually(lambda: telegram.posts or turn.done(), PATIENCE)
    await telegram.tap(ana, await telegram.card(ana, "touch approved"), "Approve")
    await eventually(lambda: telegram.posts_in(ana, "touch denied") or turn.done(), PATIENCE)
    await telegram.give_reason(ana, await telegram.card(ana, "touch denied"), "Use the lockfile")
    await turn

    assert (runtime.project / "approved").exists()
    assert not (runtime.project / "denied").exists()
    assert "seen-by-ls" in runtime.model.heard
    assert "Use the lockfile" in runtime.model.heard
