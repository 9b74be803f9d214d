import pytest

from adapters import PLATFORMS
from tests.harness import PEOPLE
from tests.real.matrix.chat import MatrixChat
from tests.real.matrix.synapse import Synapse


@pytest.fixture(scope="session")
def synapse(tmp_path_factory):
    """Its people and their three rooms serve all tests. Each test has bots of its own."""
    with Synapse(tmp_path_factory.mktemp("synapse")) as synapse:
        synapse.users = tuple(synapse.register(name) for name in (*PEOPLE, "eli"))
        synapse.groups = tuple(synapse.create_room(synapse.users[0], preset="public_chat") for _ in range(3))
        for room in synapse.groups:
            for user in synapse.users[1:]:
                synapse.join(user, room)
        yield synapse


@pytest.fixture
def platform():
    return PLATFORMS["matrix"]


@pytest.fixture
async def fake(synapse):
    """No fake at all, but the contract suite knows its messenger by this name."""
    async with MatrixChat(synapse) as chat:
        yield chat
    assert chat.violations == []


@pytest.fixture
async def matrix(fake, nodgate):
    nodgate.use(fake)
    yield fake
    await nodgate.stop()
