"""Runs `nodgate` in a real process that is forked from one which has already imported everything.

Importing is nine tenths of a command's cost. The journeys start the installed program instead.
"""

import asyncio
import multiprocessing
import os
import signal
import sys
import time
from multiprocessing.connection import Connection

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["pytest", "tests.preload", __name__])


class Forked:
    """Behaves as `asyncio.subprocess.Process` does. Its three standard streams are open files."""

    def __init__(self, argv, env, cwd, streams):
        shared = [Connection(os.dup(stream.fileno())) for stream in streams]
        self._process = _context.Process(target=_run, args=(argv, env, cwd, shared))
        self._process.start()
        self.pid = self._process.pid
        for each in shared:
            each.close()

    @property
    def returncode(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def join(self):
        self._process.join()
        return self.returncode

    async def wait(self):
        while self.returncode is None:
            await asyncio.sleep(0.005)
        return self.returncode


def _run(argv, env, cwd, streams):
    from bot.cli import main

    for number, stream in enumerate(streams):
        os.dup2(stream.fileno(), number)
        stream.close()
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    sys.argv = argv
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # tests run in the background would ignore it
    os.chdir(cwd or ".")
    main()
