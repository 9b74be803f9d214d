"""The `nodgate` command."""

import os
import sys


def main() -> None:
    # A hook runs before every tool call, so it must not pay for importing click.
    if len(sys.argv) >= 3 and sys.argv[1] == "hook":
        from bot.agent.hooks import run

        if run.handles(sys.argv[2:]):
            os._exit(
                run.main(sys.argv[2:])
            )  # its output is flushed, and tidying up takes a tenth of its time

    from bot.cli.root import nodgate

    nodgate()
