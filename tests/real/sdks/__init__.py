"""Runs a script on a vendor's own SDK, which `make test-real` installs apart from nodgate."""

import asyncio
import json
from contextlib import asynccontextmanager
from pathlib import Path

HERE = Path(__file__).parent
INSTALLED = HERE.parents[2] / ".real"


@asynccontextmanager
async def running(*command, env=None):
    """Gives a function that reads the script's next report, which is a line of JSON."""
    process = await asyncio.create_subprocess_exec(*command, env=env or {}, stdout=asyncio.subprocess.PIPE)

    async def report():
        while not (line := await asyncio.wait_for(process.stdout.readline(), 120)).startswith(b"{"):
            assert line, "the script has ended"
        return json.loads(line)

    try:
        yield report
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()
