"""Claude Code's hook, when a terminal can answer too."""

import json
import signal

import pytest

from tests.agent.agent_side import answered, pending, requests
from tests.agent.payloads import ALLOWED_AT_PROMPT, ALLOWED_BEFORE, claude, denied_at_prompt, denied_before
from tests.fakes.chat import eventually

ATTENDED = {"CLAUDE_CODE_SESSION_ATTENDED": "1"}
QUESTIONS = [
    {
        "question": "Which store?",
        "options": [{"label": "SQLite", "description": "One file"}, {"label": "Redis"}],
    },
    {"question": "Which checks?", "multiSelect": True, "options": [{"label": "Lint"}, {"label": "Types"}]},
]


@pytest.fixture
async def hook(user, nodgate, telegram):
    await nodgate.start({"desk": "1h", "max_wait": "1d"})
    telegram.enforce_rates = False
    user.use(nodgate.url, nodgate.token()).env |= ATTENDED
    return lambda *call, env=None, **more: user.hook("claude-code", claude(*call, **more), env=env)


def asked_at_terminal(answer):
    assert answer["hookSpecificOutput"]["permissionDecision"] == "ask"
    return answer["hookSpecificOutput"]["permissionDecisionReason"]


async def is_waiting_at_prompt(user):
    """Until the prompt's hook has taken up the request."""
    receipts = user.home / ".config/nodgate/hooks/receipts"
    await eventually(lambda: [it for it in receipts.glob("[!.]*") if not it.name.endswith("-prompt")], 60)


async def test_the_terminal_prompts_with_our_reason_and_its_yes_is_recorded_as_that(
    hook, user, nodgate, telegram
):
    assert "installs packages" in asked_at_terminal(await answered(hook("npm install")))
    request, prompt = await pending(nodgate), hook("npm install", "PermissionRequest")
    await is_waiting_at_prompt(user)
    await answered(hook("npm install", "PostToolUse", tool_use_id="toolu_01"))
    assert (await nodgate.details(request))["note"] == "Allowed at the terminal."
    prompt.terminate()
    assert not telegram.posts


async def test_a_no_at_the_terminal_is_recorded_as_that(hook, user, nodgate):
    await answered(hook("npm install"))
    request, prompt = await pending(nodgate), hook("npm install", "PermissionRequest")
    await is_waiting_at_prompt(user)
    prompt.send_signal(signal.SIGTERM)
    assert denied_at_prompt(await answered(prompt))
    assert (await nodgate.details(request))["note"] == "Refused at the terminal."


async def test_after_an_answer_in_a_chat_cards_come_at_once_until_something_is_typed(hook, nodgate, telegram):
    ana = telegram.users[0]
    headless = hook("npm install", env={"CLAUDE_CODE_SESSION_ATTENDED": "0"})
    await telegram.tap(ana, await telegram.card(ana, "npm install"), "Approve")
    assert await answered(headless) == ALLOWED_BEFORE

    asked_at_terminal(await answered(hook("npm install zod")))
    prompt = hook("npm install zod", "PermissionRequest")
    await telegram.tap(ana, await telegram.card(ana, "zod"), "Approve")
    assert await answered(prompt) == ALLOWED_AT_PROMPT
    assert len(await requests(nodgate)) == 2

    await answered(hook("", "UserPromptSubmit", prompt="Go on"))
    await answered(hook("npm install left-pad"))
    assert (await nodgate.details(await pending(nodgate)))["delivery"] == []


async def test_a_prompt_is_taken_off_the_screen_when_the_terminal_loses_its_say(hook, nodgate):
    await answered(hook("npm install"))
    prompt = hook("npm install", "PermissionRequest")
    await nodgate.reconfigure({"desk": "1h", "quorum": {"medium": 2}})
    assert "no longer" in denied_at_prompt(await answered(prompt))


async def test_with_the_server_down_only_a_terminal_that_may_answer_every_call_stands_in(hook, nodgate):
    await answered(hook("ls"))
    await nodgate.stop()
    attended, headless = hook("npm install"), hook("npm install", env={"CLAUDE_CODE_SESSION_ATTENDED": "0"})
    assert "not answering" in asked_at_terminal(await answered(attended))
    assert denied_before(await answered(headless))

    await nodgate.start({"desk": "1h", "rules": [{"tool": "deploy", "approvers": ["ben"]}]})
    await answered(hook("ls"))
    await nodgate.stop()
    assert denied_before(await answered(hook("npm install")))


async def test_questions_are_answered_from_the_chat(hook, user, nodgate, telegram):
    ana, call = telegram.users[0], {"tool_name": "AskUserQuestion", "tool_input": {"questions": QUESTIONS}}
    await nodgate.reconfigure({"trust": 0})
    assert await answered(hook("", **call)) == {}
    prompt = hook("", "PermissionRequest", **call)
    await telegram.tap(ana, await telegram.card(ana, "Which store?"), "Redis")
    await telegram.say(ana, ana, "Lint, Types", reply_to=await telegram.card(ana, "Which checks?"))
    assert (await answered(prompt))["hookSpecificOutput"]["decision"] == {
        "behavior": "allow",
        "updatedInput": {
            "questions": QUESTIONS,
            "answers": {"Which store?": "Redis", "Which checks?": "Lint, Types"},
        },
    }


async def test_a_question_that_is_answered_at_the_terminal_is_withdrawn(hook, nodgate, telegram):
    call = {"tool_name": "AskUserQuestion", "tool_input": {"questions": QUESTIONS}}
    prompt = hook("", "PermissionRequest", **call)
    card = await telegram.card(telegram.users[0], "Which store?")
    await answered(hook("", "PostToolUse", **call))
    assert await answered(prompt) == {}
    await eventually(lambda: "Answered at the terminal" in card.text)


def end_of_turn(hook, words="All tests pass.", **more):
    return hook("", "Stop", last_assistant_message=words, **more)


def run_long(user):
    [file] = (user.home / ".config/nodgate/hooks/turns").iterdir()
    file.write_text(json.dumps(json.loads(file.read_text()) | {"at": 1}))
    (user.home / ".config/nodgate/hooks/present").unlink()


async def test_a_long_turns_last_words_are_sent_and_a_reply_wakes_the_agent(hook, user, telegram):
    ana = telegram.users[0]
    await answered(hook("", "UserPromptSubmit", prompt="Fix the login form"))
    assert await answered(end_of_turn(hook, "That was quick.")) == {}
    run_long(user)
    stop = end_of_turn(hook)
    message = await telegram.post(ana, "All tests pass.")
    assert await answered(end_of_turn(hook)) == {}  # a second copy of the hook
    await telegram.say(ana, ana, "Now open a pull request", reply_to=message)
    await eventually(lambda: stop.poll() is not None, 60)
    assert (stop.returncode, "Now open a pull request" in stop.stderr.read()) == (2, True)
    assert ("Fix the login form" in message.text, telegram.posts_in(ana, "quick")) == (True, [])
    assert len(telegram.posts_in(ana, "All tests pass.")) == 1


async def test_the_wait_for_a_reply_ends_with_the_next_prompt_and_never_holds_up_a_script(
    hook, user, telegram
):
    await answered(hook("", "UserPromptSubmit", prompt="Fix it"))
    run_long(user)
    assert await answered(end_of_turn(hook, "Headless", env={"CLAUDE_CODE_SESSION_ATTENDED": "0"})) == {}
    await telegram.post(telegram.users[0], "Headless")
    stop = end_of_turn(hook)
    await telegram.post(telegram.users[0], "All tests pass.")
    await answered(hook("", "UserPromptSubmit", prompt="I am back"))
    assert await answered(stop) == {}
