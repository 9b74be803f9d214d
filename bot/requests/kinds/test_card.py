"""The card that proves a new pairing. No agent asked for it, so no rule, total or webhook applies."""

from bot.config.model import Agent, Config
from bot.policy import Evaluation, for_a_person
from bot.requests.kinds.approval import Approval
from bot.risk.model import Call


class TestCard(Approval):
    name = "test_card"
    is_agents_work = False
    is_tool_call = False

    def evaluate(self, config: Config, agent: Agent, call: Call) -> Evaluation:
        return for_a_person(call, agent, "asked")
