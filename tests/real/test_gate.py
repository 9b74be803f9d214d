"""What holds in every coding agent, when it runs without a terminal."""

import asyncio

import pytest

from tests.fakes.chat import eventually
from tests.harness import NODGATE
from tests.real.model import LAST_WORDS
from tests.real.runtimes import PATIENCE, RUNTIMES

in_every_runtime = pytest.mark.parametrize("runtime", RUNTIMES, indirect=True)
ASKS_ABOUT_TOUCH = {"rules": [{"tool": "*", "when": {"command": "touch *"}, "ask": "always"}]}


async def install(runtime, nodgate, **options):
    runtime.write("agent.env", f"NODGATE_URL={nodgate.url}\nNODGATE_TOKEN={nodgate.token()}\n")
    await runtime.nodgate(
        "--env-file", runtime.home / "agent.env", "hook", "install", runtime.name, **options
    )


async def card(telegram, text, turn):
    """The card with this text, unless the turn ends without one."""
    ana = telegram.users[0]
    await eventually(lambda: telegram.posts_in(ana, text) or turn.done(), PATIENCE)
    return await telegram.card(ana, text)


@in_every_runtime
async def test_a_routine_call_runs_an_approved_one_too_and_a_denials_reason_reaches_the_model(
    runtime, nodgate, telegram
):
    ana, telegram.enforce_rates = telegram.users[0], False
    await nodgate.start(ASKS_ABOUT_TOUCH)
    await install(runtime, nodgate)
    (runtime.project / "seen-by-ls").touch()
    commands = ("ls", "touch approved", "touch nowhere/failing", "touch denied")
    runtime.model.script = [runtime.shell(it) for it in commands]

    turn = asyncio.create_task(runtime.run())
    await telegram.tap(ana, approved := await card(telegram, "touch approved", turn), "Approve")
    await telegram.tap(ana, failing := await card(telegram, "touch nowhere", turn), "Approve")
    await telegram.give_reason(ana, await card(telegram, "touch denied", turn), "Use the lockfile")
    await turn

    assert (runtime.project / "approved").exists()
    assert not (runtime.project / "denied").exists()
    assert "seen-by-ls" in runtime.model.heard
    assert "Use the lockfile" in runtime.model.heard
    assert "shop (fix-login)" in approved.text
    assert "Fix the login form" in approved.text
    if runtime.name != "codex":
        await eventually(lambda: "the call succeeded" in approved.text and "the call failed" in failing.text)
    await telegram.post(ana, LAST_WORDS)
    assert "last heard from at" in await runtime.nodgate("hook", "status")


@in_every_runtime
async def test_nothing_runs_while_the_server_is_down_or_once_the_hook_has_gone(runtime, nodgate, tmp_path):
    program = tmp_path / "nodgate"
    program.symlink_to(NODGATE)
    nodgate.configure()
    await install(runtime, nodgate, program=program)

    def move_nodgate_away():
        program.unlink()
        return runtime.shell("touch hook-missing")

    runtime.model.script = [runtime.shell("touch server-down"), move_nodgate_away]
    await runtime.run()
    assert "Cannot reach nodgate" in runtime.model.heard
    assert not program.exists()
    assert not list(runtime.project.glob("*-down")) + list(runtime.project.glob("*-missing"))


@pytest.mark.parametrize("runtime", ["hermes"], indirect=True)
async def test_hermes_is_said_to_trust_the_hook_only_once_it_does(runtime, nodgate):
    await nodgate.start()
    await install(runtime, nodgate)
    assert "not trusted" in await runtime.nodgate("hook", "status")
    await runtime.run()
    assert ", trusted" in await runtime.nodgate("hook", "status")


async def test_a_call_that_claude_code_would_refuse_for_want_of_a_terminal_reaches_the_phone(
    runtime, nodgate, telegram
):
    await nodgate.start({"profile": "trusted", "desk": "1h"})
    await install(runtime, nodgate)
    runtime.model.script = [runtime.shell("mkdir on-the-allow-list"), runtime.shell("touch asked")]
    turn = asyncio.create_task(runtime.run("--allowedTools=Bash(mkdir *)", "--permission-mode=default", "-p"))
    await telegram.tap(telegram.users[0], await card(telegram, "touch asked", turn), "Approve")
    await turn
    assert sorted(it.name for it in runtime.project.glob("[!.]*")) == ["asked", "on-the-allow-list"]
    assert not telegram.posts_in(telegram.users[0], "mkdir")


async def test_claude_codes_own_ask_rule_reaches_a_person_however_much_nodgate_trusts_it(
    runtime, nodgate, telegram
):
    await nodgate.start({"trust": 4})
    runtime.write(".claude/settings.json", {"permissions": {"ask": ["Bash(touch ruled)"]}})
    await install(runtime, nodgate)
    runtime.model.script = [runtime.shell("touch trusted"), runtime.shell("touch ruled")]
    turn = asyncio.create_task(runtime.run("--permission-mode=default", "-p"))
    await telegram.tap(telegram.users[0], await card(telegram, "touch ruled", turn), "Deny")
    await turn
    assert [it.name for it in runtime.project.glob("[!.]*")] == ["trusted"]
