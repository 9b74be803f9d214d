"""An outside checker reads traces of real runs: what was proposed, what the card showed, and what ran."""

import asyncio
import re
import signal
import sys
from pathlib import Path

from agentack import Action, Recorder

from tests.agent.agent_side import ended
from tests.agent.test_mcp_proxy import call, ran, send
from tests.fakes.chat import eventually

AGENTACK = Path(sys.executable).with_name("agentack")


def action(text):
    return Action("notes", "write", parameters={"note": re.search(r"note-\w+", text)[0]})


async def check(user, trace):
    policy = trace.with_suffix(".toml")
    policy.write_text('version = 1\n[approval]\nrequire_for = ["*"]\n')
    return await ended(user.spawn(AGENTACK, "check", trace, "--policy", policy))


async def test_traces_of_real_runs_pass_and_one_that_ran_another_call_fails(
    user, nodgate, telegram, clock, tmp_path
):
    await nodgate.start({"rules": [{"tool": "*", "ask": "always"}]})
    user.use(nodgate.url, nodgate.token())
    ana, telegram.enforce_rates, trace = telegram.users[0], False, tmp_path / "trace.jsonl"

    def by_script(note):
        return user.start("run", "--timeout", "5m", "--", "sh", "-c", f"echo {note} >> ran.log")

    def by_proxy(note):
        proxy = user.start("mcp", "proxy", "--timeout", "5m", "--", "sh", "-c", "head -n 1 >> ran.log; true")
        send(proxy, call(1, f'{{"text":"{note}"}}'))
        return proxy

    with Recorder(trace, "real runs") as recorder:
        for start in (by_script, by_proxy):
            for ending in ("Approved", "Denied", "Expired", "Cancelled"):
                note = f"note-{start.__name__}_{ending.lower()}"
                recorder.propose(note, action(note))
                process = start(note)
                card = await telegram.card(ana, note)
                recorder.request_approval(note, note, action(card.text))
                if ending == "Cancelled":
                    process.send_signal(signal.SIGINT)
                elif ending == "Expired":
                    clock.advance(301)
                else:
                    await telegram.tap(ana, card, "Approve" if ending == "Approved" else "Deny")
                await eventually(lambda card=card: not card.buttons)
                assert ending in card.text
                recorder.decide(note, note, "allow" if "Approved" in card.text else "deny")
                await asyncio.to_thread(process.stdout.readline)  # its refusal, or its end
                await ended(process)
                runs = ran(user)
                for text in runs:
                    recorder.execute(note, action(text), approval_id=note)
                if not runs:
                    recorder.block(note, approval_id=note)
                (user.cwd / "ran.log").unlink(missing_ok=True)

    events = trace.read_text().splitlines()
    assert sum("action_executed" in event for event in events) == 2
    checked = await check(user, trace)
    assert checked.returncode == 0, checked.stdout

    swapped = [e.replace('"note":"note-', '"note":"other-') if "action_executed" in e else e for e in events]
    trace.write_text("\n".join(swapped) + "\n")
    assert (await check(user, trace)).returncode == 1
