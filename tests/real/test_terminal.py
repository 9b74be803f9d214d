"""The coding agents in a real terminal, with a person at the desk or on the phone."""

import asyncio
import re

import pytest

from tests.fakes.chat import eventually
from tests.real.model import LAST_WORDS
from tests.real.runtimes import PATIENCE


@pytest.fixture
async def install(runtime, nodgate, telegram):
    """Installs the hook as a user would, in the home on their own machine, and then sets these keys."""

    async def install(**keys):
        await nodgate.start()
        telegram.enforce_rates = False
        home = {key: nodgate.env[key] for key in ("NODGATE_HOME", "NODGATE_LISTEN")}
        await runtime.nodgate("hook", "install", runtime.name, **home)
        agent = {"approvers": ["ana"], "channels": ["telegram"], "profile": "trusted", **keys}
        await nodgate.reconfigure(agents={runtime.name: agent})

    return install


async def requests(nodgate):
    return (await nodgate.call("GET", "/v1/requests", who="ana"))["items"]


async def post(telegram, text):
    return (await eventually(lambda: telegram.posts_in(telegram.users[0], text), PATIENCE))[-1]


async def hook_is_waiting(runtime):
    """Until the hook has had a look at the prompt, as it will have before any person has read it."""
    receipts = runtime.home / ".config/nodgate/hooks/receipts"
    await eventually(lambda: not list(receipts.glob("*-prompt")), PATIENCE)
    await asyncio.sleep(3)


async def ending(nodgate):
    async def ended():
        return [it for it in (await requests(nodgate))[:1] if it["status"] == "cancelled"]

    return (await eventually(ended, PATIENCE))[0]


async def test_the_desk_wins_in_claude_code(runtime, install, nodgate, telegram):
    await install(desk="5m", profile="balanced", rules=[{"tool": "Bash", "ask": "always"}])
    long_command = "touch started; until test -e release; do sleep 0.2; done"
    runtime.model.script = [runtime.shell(long_command), runtime.shell("touch refused")]
    runtime.open_terminal("--permission-mode=default", "Fix the login form")
    await runtime.shows("nodgate #1")
    await hook_is_waiting(runtime)
    runtime.press("Enter")
    request = await ending(nodgate)  # while the command still runs
    assert (request["cause"], request["note"], request["decided_by"]) == (
        "desk",
        "Allowed at the terminal.",
        None,
    )
    (runtime.project / "release").touch()

    await runtime.shows("nodgate #2")
    await hook_is_waiting(runtime)
    runtime.press("Escape")
    assert (await ending(nodgate))["note"] == "Refused at the terminal."
    assert [(runtime.project / it).exists() for it in ("started", "refused")] == [True, False]
    assert not telegram.posts


async def test_escape_withdraws_a_card_that_claude_code_is_waiting_for(runtime, install, nodgate, telegram):
    await install(profile="balanced")
    runtime.model.script = [runtime.shell("touch interrupted")]
    runtime.open_terminal("--permission-mode=default", "Fix the login form")
    await post(telegram, "touch interrupted")
    runtime.press("Escape")
    assert (await ending(nodgate))["cause"] == "agent"
    assert not (runtime.project / "interrupted").exists()


async def test_the_phone_wins_answers_a_question_and_carries_claude_code_on(runtime, install, telegram):
    ana = telegram.users[0]
    await install(desk="2s")
    options = [{"label": it, "description": it} for it in ("SQLite", "Redis")]
    question = {"question": "Which store?", "header": "Store", "multiSelect": False, "options": options}
    runtime.model.script = [runtime.shell("touch approved"), ("AskUserQuestion", {"questions": [question]})]
    runtime.open_terminal("--permission-mode=default", "Fix the login form")

    await runtime.shows("Do you want to proceed?")
    await telegram.tap(ana, await post(telegram, "touch approved"), "Approve")
    await telegram.tap(ana, await post(telegram, "Which store?"), "Redis")
    last_words = await post(telegram, LAST_WORDS)
    assert (runtime.project / "approved").exists()
    assert r"\"Which store?\"=\"Redis\"" in runtime.model.heard

    runtime.model.script = ["The pull request is open."]
    await telegram.say(ana, ana, "Now open a pull request", reply_to=last_words)
    assert "Fix the login form" in (await post(telegram, "The pull request is open.")).text
    assert "Now open a pull request" in runtime.model.heard


async def test_claude_codes_terminal_stands_in_for_a_server_that_is_down(runtime, install, nodgate):
    await install(desk="20s")
    await nodgate.stop()
    runtime.model.script = [runtime.shell("touch allowed")]
    runtime.open_terminal("--allowedTools=Bash", "--permission-mode=default", "Fix the login form")
    await runtime.shows("nodgate's server is not answering")
    assert not (runtime.project / "allowed").exists()
    await asyncio.sleep(1)  # it ignores keys that come as the prompt opens
    runtime.press("Enter")
    await eventually((runtime.project / "allowed").exists, PATIENCE)


@pytest.mark.parametrize("runtime", ["codex"], indirect=True)
async def test_codex_relays_its_prompt_and_takes_a_reply_once_it_trusts_the_hook(runtime, install, telegram):
    ana = telegram.users[0]
    await install(desk="20s")
    assert "not trusted" in await runtime.nodgate("hook", "status")
    escalated = {
        "cmd": "touch approved",
        "sandbox_permissions": "require_escalated",
        "justification": "To try",
    }
    runtime.model.script = [("exec_command", escalated)]
    runtime.open_terminal("--no-daemon")
    await runtime.shows("Trust all and continue")
    runtime.press("2", "Enter")
    await runtime.shows("Ask Codex")
    assert "enabled, trusted" in await runtime.nodgate("hook", "status")

    await runtime.type("Fix the login form")
    await telegram.tap(ana, await post(telegram, "touch approved"), "Approve")
    last_words = await post(telegram, LAST_WORDS)
    assert (runtime.project / "approved").exists()
    assert len(telegram.posts_in(ana, "touch approved")) == 1
    await telegram.say(ana, ana, "Now open a pull request", reply_to=last_words)
    await eventually(lambda: "Now open a pull request" in runtime.model.heard, PATIENCE)


@pytest.mark.parametrize("runtime", ["opencode"], indirect=True)
async def test_opencodes_prompts_and_questions_are_answered_at_either_place_and_a_reply_carries_it_on(
    runtime, install, nodgate, telegram
):
    ana = telegram.users[0]
    await install(desk="2s")
    runtime.env["OPENCODE_PERMISSION"] = '{"bash": "ask"}'
    options = [{"label": it, "description": it} for it in ("SQLite", "Redis")]
    question = {"question": "Which store?", "header": "Store", "options": options}
    runtime.model.script = [runtime.shell(f"touch {it}") for it in ("at-the-desk", "approved", "denied")]
    runtime.model.script.append(("question", {"questions": [question]}))
    runtime.open_terminal("--prompt", "Fix the login form")

    at_the_desk = await post(telegram, "touch at-the-desk")
    await runtime.shows("Allow once")
    runtime.press("Enter")
    await eventually(lambda: "Answered at the terminal" in at_the_desk.text, PATIENCE)
    await telegram.tap(ana, await post(telegram, "touch approved"), "Approve")
    await telegram.give_reason(ana, await post(telegram, "touch denied"), "Use the lockfile")
    await telegram.tap(ana, await post(telegram, "Which store?"), "Redis")
    await telegram.say(ana, ana, "Now open a pull request", reply_to=await post(telegram, LAST_WORDS))
    await eventually(lambda: "Now open a pull request" in runtime.model.heard, PATIENCE)
    assert sorted(it.name for it in runtime.project.glob("[!.]*")) == ["approved", "at-the-desk"]
    assert "Use the lockfile" in runtime.model.heard
    assert r"\"Which store?\"=\"Redis\"" in runtime.model.heard


@pytest.mark.parametrize("mode", ["acceptEdits", "auto", "dontAsk"])
async def test_no_mode_of_claude_code_answers_in_a_persons_place(runtime, install, telegram, mode):
    await install(desk="1s", rules=[{"tool": "Write", "ask": "always"}])
    runtime.model.script = [("Write", {"file_path": str(runtime.project / "notes.txt"), "content": "x"})]
    runtime.open_terminal(f"--permission-mode={mode}", "--allowedTools=Write", "--", "Fix the login form")
    await telegram.give_reason(telegram.users[0], await post(telegram, "notes.txt"), "Not that file")
    await eventually(lambda: "Not that file" in runtime.model.heard, PATIENCE)
    assert not (runtime.project / "notes.txt").exists()


async def test_a_plan_and_a_subagents_call_can_be_approved_from_the_phone(runtime, install, telegram):
    ana = telegram.users[0]
    runtime.write(".claude/settings.json", {"plansDirectory": "plans", "permissions": {"allow": ["Agent"]}})
    await install(desk="1s", rules=[{"tool": "Bash", "ask": "always"}])

    def write_plan():
        path = re.search(r"/[\w/.-]+/plans/[\w-]+\.md", runtime.model.heard)[0]
        return "Write", {"file_path": path, "content": "First touch a file"}

    runtime.model.script = [
        write_plan,
        ("ExitPlanMode", {}),
        ("Agent", {"description": "Touch it", "prompt": "Touch it", "run_in_background": False}),
        runtime.shell("touch approved"),
    ]
    runtime.open_terminal("--permission-mode=plan", "Fix the login form")
    await telegram.tap(ana, await post(telegram, "First touch a file"), "Approve")
    await telegram.tap(ana, await post(telegram, "touch approved"), "Approve")
    await eventually((runtime.project / "approved").exists, PATIENCE)
