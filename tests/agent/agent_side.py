"""Runs the `nodgate` command as an agent's user would, with a home folder of its own."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile

from tests.fakes.chat import eventually
from tests.forked import Forked

NODGATE = str(Path(sys.executable).with_name("nodgate"))


class AgentSide:
    def __init__(self, folder):
        self.home, self.cwd = folder / "user", folder / "project"
        self.home.mkdir()
        self.cwd.mkdir()
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "LANG": "C.UTF-8"}
        self._processes = []

    def use(self, url, token="agent-token"):
        self.env |= {"NODGATE_URL": url, "NODGATE_TOKEN": token}
        return self

    def spawn(self, *argv, env=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(
            [*map(str, argv)], cwd=self.cwd, env=self.env | (env or {}), encoding="utf-8", **pipes | options
        )
        self._processes.append(process)
        return process

    def start(self, *argv, **options):
        return self.spawn(NODGATE, *argv, **options)

    def run(self, *argv, env=None):
        """A command with no input, forked to save its imports. The others here start the program itself."""
        argv = [NODGATE, *map(str, argv)]
        with open(os.devnull) as nothing, TemporaryFile("w+") as out, TemporaryFile("w+") as err:
            code = Forked(argv, self.env | (env or {}), self.cwd, (nothing, out, err)).join()
            out.seek(0)
            err.seek(0)
            return _completed(argv, code, out.read(), err.read())

    def hook(self, runtime, payload, *options, **more):
        """A started hook that has been given its input."""
        source = self.home / f"input-{len(self._processes)}"
        source.write_bytes(payload if isinstance(payload, bytes) else json.dumps(payload).encode())
        with source.open() as stdin:
            return self.start("hook", runtime, *options, stdin=stdin, **more)

    def close(self):
        for process in self._processes:
            process.kill()
            with process:
                pass


def finish(process):
    out, err = process.communicate(timeout=60)
    return _completed(process.args, process.returncode, out, err)


def _completed(argv, code, out, err):
    assert "Traceback" not in err, err
    return subprocess.CompletedProcess(argv, code, out, err)


def answer(hook):
    done = finish(hook)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


async def ended(process):
    """`finish`, for a test whose fakes need the event loop meanwhile."""
    return await asyncio.to_thread(finish, process)


async def answered(hook):
    return await asyncio.to_thread(answer, hook)


async def line(stream):
    return await asyncio.wait_for(asyncio.to_thread(stream.readline), 60)


async def requests(nodgate, status=None):
    """The agent's requests as the protocol gives them, newest first."""
    listed = await nodgate.call("GET", "/v1/requests" + (f"?status={status}" if status else ""))
    return [(await nodgate.get(item)).json for item in listed["items"]]


async def pending(nodgate):
    """The one request that is waiting, once there is one."""
    [request] = await eventually(lambda: requests(nodgate, "pending"), 60)
    return request
