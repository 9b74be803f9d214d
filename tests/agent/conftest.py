import pytest

from tests.agent.agent_side import AgentSide


@pytest.fixture
def user(tmp_path):
    side = AgentSide(tmp_path)
    yield side
    side.close()


@pytest.fixture
async def agent(user, nodgate, telegram):
    """The user, as the agent of a running server that asks in Telegram."""
    await nodgate.start()
    return user.use(nodgate.url, nodgate.token())
