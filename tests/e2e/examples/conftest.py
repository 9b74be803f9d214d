from tests.agent.conftest import agent, user

__all__ = ["agent", "user"]
