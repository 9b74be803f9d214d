"""`python -m benchmarks [NAME...]` runs the named measures, or all. Linux only: it reads /proc."""

import compileall
import os
import platform
import resource
import sys

import uvloop

from benchmarks import agent_side, chats, features, history, hooks, overload, peers, risk, search, sessions
from benchmarks.measure import report
from benchmarks.subjects import ROOT, SUBJECTS

MEASURES = {
    measure.__name__: measure
    for measure in (
        *(peers.throughput, peers.latency, peers.waiting, peers.start),
        *(chats.taps, chats.matrix, chats.neighbours, chats.commands, chats.bots),
        *(overload.overload, overload.replicas, features.features, features.replay),
        *(agent_side.agent_side, hooks.hooks, risk.risk, sessions.sessions, history.history, search.search),
    )
}


async def main(names):
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    report("", *(subject.name for subject in SUBJECTS))
    for name in names:
        await MEASURES[name]()


if unknown := set(sys.argv[1:]) - set(MEASURES):
    sys.exit(f"No measure is named {', '.join(unknown)}. They are: {', '.join(MEASURES)}.")
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
for package in ("bot", "adapters", "storage"):
    compileall.compile_dir(ROOT / package, quiet=1)  # as pip does for any package that it installs
uvloop.run(main(sys.argv[1:] or MEASURES))
