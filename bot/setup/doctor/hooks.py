"""Whether the coding agents on this machine are really gated."""

from collections.abc import Iterator

from bot.agent.hooks import status
from bot.agent.hooks.formats import RUNTIMES
from bot.setup.doctor.findings import Finding


def check() -> Iterator[Finding]:
    for runtime in RUNTIMES.values():
        for found in status.find(runtime):
            yield Finding("fault" if found.problems else "ok", f"Hook for {runtime.name}", str(found))
