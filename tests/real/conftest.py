"""Tests against other people's real programs. `make test-real` installs them, and cuts off the network."""

import socket

import pytest

from tests.real.model import Model
from tests.real.runtimes import RUNTIMES


@pytest.fixture(scope="session", autouse=True)
def only_loopback():
    with open("/proc/net/route") as routes:
        if len(routes.readlines()) > 1 or [name for _, name in socket.if_nameindex()] != ["lo"]:
            pytest.exit("These tests must have no network but loopback. Run `make test-real`.", 1)


@pytest.fixture
async def runtime(request, tmp_path):
    """Claude Code, unless the test is parametrised with other names."""
    async with Model() as model:
        runtime = RUNTIMES[getattr(request, "param", "claude-code")](tmp_path, model)
        yield runtime
        await runtime.close()
