"""The hook as a whole process, beside other people's hooks, on one allowed shell command.

Dippy is not on PyPI under its own name, so it is measured only if `dippy` is on the PATH.
"""

import json
import shutil
import statistics
import subprocess
import sys
import time

from benchmarks.measure import ms, report
from benchmarks.subjects import PEERS, nodgate_home
from tests.harness import NODGATE

ROUNDS = 101
SAFETY_NET = "cc-safety-net@2.4.5"


async def hooks():
    safety_net = PEERS / "cc-safety-net/node_modules/.bin/cc-safety-net"
    if not safety_net.exists():
        install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", PEERS / "cc-safety-net"]
        subprocess.run([*install, SAFETY_NET], check=True)
    commands = {
        "nodgate": [NODGATE, "hook", "claude-code"],
        **({"Dippy": [dippy]} if (dippy := shutil.which("dippy")) else {}),
        "cc-safety-net": [safety_net, "hook", "--claude-code"],
        "python -c pass": [sys.executable, "-c", "pass"],
    }
    async with nodgate_home() as nodgate:
        await nodgate.spawn()
        env = nodgate.env | {"NODGATE_URL": nodgate.url, "NODGATE_TOKEN": nodgate.token()}
        # They take turns, so that a slow moment of the machine falls on all of them.
        rounds = [[_time(it, env, nodgate.folder, n) for it in commands.values()] for n in range(ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for name, seconds in zip(commands, medians, strict=True):
        report(f"One allowed command: {name}", ms(seconds), f"ours is {medians[0] / seconds:.2f}x")


def _time(command, env, folder, number):
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "git status"}}
    event |= {"cwd": str(folder), "session_id": "s", "tool_use_id": str(number)}
    start = time.perf_counter()
    done = subprocess.run(command, input=json.dumps(event).encode(), env=env, capture_output=True, check=True)
    seconds = time.perf_counter() - start
    assert b"deny" not in done.stdout, done.stdout
    return seconds
