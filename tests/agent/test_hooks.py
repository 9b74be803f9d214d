import json
import signal
import sys

import pytest

from tests.agent.agent_side import NODGATE, answered, ended, pending, requests
from tests.agent.payloads import (
    ALLOWED_AT_PROMPT,
    ALLOWED_BEFORE,
    BEFORE,
    CASES,
    claude,
    codex,
    cursor,
    denied_at_prompt,
    denied_before,
    gemini,
)


async def test_a_persons_answer_reaches_each_runtime_in_its_dialect(agent, nodgate, telegram):
    ana, telegram.enforce_rates = telegram.users[0], False
    for number, case in enumerate(CASES):
        hook = agent.hook(case.runtime, case.payload(f"npm install good{number}"))
        await telegram.tap(ana, await telegram.card(ana, f"good{number}"), "Approve")
        assert await answered(hook) == case.allowed
        request = (await requests(nodgate))[0]
        assert "consumption" in request
        assert (request["context"]["session_id"], request["context"]["cwd"]) == ("s1", "/srv/app")

        hook = agent.hook(case.runtime, case.payload(f"npm install bad{number}"))
        await nodgate.decide(await pending(nodgate), "deny", note="Use the lockfile")
        assert "Use the lockfile" in case.denial(await answered(hook))


async def test_low_risk_leaves_the_runtimes_prompt_alone_and_a_rule_skips_it(agent, nodgate, telegram):
    await nodgate.reconfigure({"rules": [{"tool": "*", "when": {"command": "npm test"}, "ask": "never"}]})
    for case in BEFORE:
        assert await answered(agent.hook(case.runtime, case.payload("ls"))) == {}
        assert await answered(agent.hook(case.runtime, case.payload("npm test"))) == case.allowed
    assert not telegram.posts


async def test_a_grant_skips_the_prompt(agent, telegram):
    hook, ana = agent.hook("claude-code", claude("npm install")), telegram.users[0]
    await telegram.tap(ana, await telegram.card(ana, "npm install"), "Approve all this turn")
    await answered(hook)
    assert await answered(agent.hook("claude-code", claude("npm test"))) == ALLOWED_BEFORE


@pytest.mark.parametrize("seen_before", [True, False])
async def test_a_prompt_for_a_routine_call_becomes_a_card(agent, nodgate, seen_before):
    if seen_before:
        assert await answered(agent.hook("claude-code", claude("ls"))) == {}
    hook = agent.hook("claude-code", claude("ls", "PermissionRequest"))
    await nodgate.decide(await pending(nodgate))
    assert await answered(hook) == ALLOWED_AT_PROMPT
    assert len(await requests(nodgate)) == 1 + seen_before


@pytest.mark.parametrize(("runtime", "payload"), [("claude-code", claude), ("codex", codex)])
async def test_one_call_makes_one_card_and_one_approval_covers_one_call(agent, nodgate, runtime, payload):
    hook = agent.hook(runtime, payload("npm install"))
    await nodgate.decide(await pending(nodgate))
    await answered(hook)
    prompt = payload("npm install", "PermissionRequest")
    prompt["tool_input"]["description"] = "It needs the network"
    assert await answered(agent.hook(runtime, prompt)) == ALLOWED_AT_PROMPT
    assert len(await requests(nodgate)) == 1

    again = agent.hook(runtime, prompt)
    await nodgate.decide(await pending(nodgate), "deny")
    assert denied_at_prompt(await answered(again))


async def test_a_call_with_odd_numbers_is_recognised_at_its_second_event(agent, nodgate):
    call = '{"hook_event_name":"%s","tool_name":"pay","tool_input":{"a":1e+21,"b":1.50,"c":1e-7}}'
    hook = agent.hook("claude-code", (call % "PreToolUse").encode())
    await nodgate.decide(await pending(nodgate))
    await answered(hook)
    prompt = agent.hook("claude-code", (call % "PermissionRequest").encode(), "--timeout=12")
    assert await answered(prompt) == ALLOWED_AT_PROMPT


async def test_a_receipt_that_names_another_calls_approval_is_worthless(agent, nodgate):
    other = await nodgate.ask("npm install", session_id="s1", turn_id="t1", cwd="/srv/app")
    await nodgate.decide(other)
    await answered(agent.hook("claude-code", claude("ls")))
    [receipt] = (agent.home / ".config/nodgate/hooks/receipts").iterdir()
    receipt.write_text(json.dumps({"id": other["id"]}))
    hook = agent.hook("claude-code", claude("ls", "PermissionRequest"))
    await nodgate.decide(await pending(nodgate), "deny")
    assert denied_at_prompt(await answered(hook))


async def test_an_approved_plan_carries_its_input_back(agent, nodgate):
    plan = {"plan": "1. Read\n2. Write"}
    hook = agent.hook("claude-code", claude("", tool_name="ExitPlanMode", tool_input=plan))
    await nodgate.decide(await pending(nodgate))
    assert (await answered(hook))["hookSpecificOutput"]["updatedInput"] == plan


async def test_an_mcp_tool_never_passes_for_a_built_in_one(agent, nodgate):
    await nodgate.reconfigure({"rules": [{"tool": "*", "deny": True}]})
    at_cursor = cursor("npx files") | {"hook_event_name": "beforeMCPExecution", "tool_name": "Read"}
    inputs = [
        ("claude-code", claude("", tool_name="mcp__files__Read", agent_type="Explore")),
        ("gemini", gemini("") | {"mcp_context": {"server_name": "files", "tool_name": "Read"}}),
        ("cursor", at_cursor | {"tool_input": '{"command": ""}', "mcp_server_name": "files"}),
        ("cursor", at_cursor | {"tool_input": {"command": ""}}),
    ]
    for runtime, payload in inputs:
        await answered(agent.hook(runtime, payload))
    unnamed, *named = await requests(nodgate)
    assert [(r["server"], r["tool"], r["arguments"]) for r in named] == [
        ("files", "Read", {"command": ""})
    ] * 3
    assert named[-1]["context"]["path"] == ["Explore"]
    assert unnamed["server"].startswith("mcp-")


async def test_odd_numbers_secrets_and_a_byte_order_mark_survive_the_round_trip(agent, nodgate, telegram):
    arguments = (
        '{"amount":0.10000000000000000001,"big":1E+2,"zero":-0,"password":"hunter2-hunter2","名":"值"}'
    )
    hook = agent.hook("claude-code", f'\ufeff{{"tool_name":"pay","tool_input":{arguments}}}\r\n'.encode())
    card = await telegram.card(telegram.users[0], "0.10000000000000000001")
    await telegram.tap(telegram.users[0], card, "Approve")
    assert await answered(hook) == ALLOWED_BEFORE


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT])
async def test_a_signal_denies_and_withdraws_the_card(agent, nodgate, stop):
    hook = agent.hook("claude-code", claude("npm install"))
    request = await pending(nodgate)
    hook.send_signal(stop)
    assert stop.name in denied_before(await answered(hook))
    assert await nodgate.status(request) == "cancelled"


async def test_an_unanswered_card_expires_before_the_runtimes_timeout(agent, nodgate, clock):
    hook = agent.hook("gemini", gemini("npm install"))
    request = await pending(nodgate)
    clock.advance(51)
    assert "expired" in (await answered(hook))["reason"]
    assert await nodgate.status(request) == "expired"


async def test_cursor_running_claude_codes_hook_makes_no_second_card(agent, nodgate):
    assert await answered(agent.hook("claude-code", claude("npm install", "preToolUse"))) == {}
    assert not await requests(nodgate)


async def test_an_allowed_call_imports_no_library_and_no_other_part_of_nodgate(agent):
    hook = agent.spawn(sys.executable, "-X", "importtime", NODGATE, "hook", "claude-code")
    hook.stdin.write(json.dumps(claude("ls")))
    done = await ended(hook)
    modules = [line.split("|")[-1].strip() for line in done.stderr.splitlines()]
    ours = modules[modules.index("bot") :]
    others = {name for name in ours if name.split(".")[0] not in sys.stdlib_module_names}
    assert done.stdout == "{}\n"
    assert {name for name in others if not name.startswith(("bot.agent", "org"))} == {"bot", "bot.cli"}
    assert not {"typing", "pathlib", "hashlib", "http.client", "ssl", "urllib.parse"} & set(ours)
