import asyncio
import contextlib
import itertools

import pytest
from click.testing import CliRunner
from sqlalchemy import text

from bot.cli.root import nodgate as commands
from tests.harness import Ran


@pytest.fixture
def run(nodgate):
    """Runs a command in this process, which is quicker than `nodgate.cli`. A traceback fails the test."""

    def run(*args, env=None, input=None):
        unset = {"NODGATE_DATABASE_URL": None, "NODGATE_VAULT_KEY": None}
        environment = unset | nodgate.env | (env or {})
        result = CliRunner().invoke(commands, map(str, args), input, environment, catch_exceptions=False)
        return Ran(result.exit_code, result.stdout_bytes.decode(), result.stderr)

    return run


@pytest.fixture
def sql(nodgate):
    """Runs statements behind nodgate's back, and gives the last one's rows."""

    def sql(*statements, **values):
        with nodgate.open() as gate, gate.db.engine.begin() as connection:
            for statement in statements:
                result = connection.execute(text(statement), values)
            return [tuple(row) for row in result] if result.returns_rows else None

    return sql


@pytest.fixture
def traffic(nodgate):
    """`async with traffic() as acknowledged` keeps agents asking and a person deciding meanwhile."""

    @contextlib.asynccontextmanager
    async def traffic():
        acknowledged, stopped = [], asyncio.Event()

        async def agent():
            for turn in itertools.count():
                asked = await nodgate.ask("ls" if turn % 3 else f"make target{len(acknowledged)}")
                if asked.status < 300:
                    acknowledged.append(asked["id"])
                    if asked["status"] == "pending":
                        await nodgate.decide(asked)
                if stopped.is_set():
                    return
                await asyncio.sleep(0.01)

        nodgate.token(), nodgate.token("ana")
        async with asyncio.TaskGroup() as agents:
            for _ in range(3):
                agents.create_task(agent())
            yield acknowledged
            stopped.set()

    return traffic
