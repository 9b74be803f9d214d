"""The `nodgate` command."""

import os
import sys


def main() -> None:
    # A hook runs before every tool call, so it must not pay for importing click.
    if len(sys.argv) >= 3 and sys.argv[1] == "hook":
        from bot.agent.hooks import run

        if run.handles(sys.argv[2:]):
            # Its output is flushed already, and Python's own clean-up would add a tenth to its time.
            os._exit(run.main(sys.argv[2:]))

    from bot.cli.root import nodgate

    nodgate()
