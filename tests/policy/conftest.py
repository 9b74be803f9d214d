from decimal import Decimal

import pytest

from bot.config.load import parse_config
from bot.policy import AgentState, decide, evaluate
from bot.risk.model import Call

HEAD = """\
people: {ana: {}, ben: {}, cy: {}}
channels: {phone: {telegram: 1}, ops: {slack: C1}}
flows: {access: {approvers: [cy], risk: low, channels: [ops]}}
agents:
  a:
    approvers: [ana, ben]
    channels: [phone]
"""


class Gate:
    """An agent with these lines of settings, whose calls are made in /srv/app."""

    def __init__(self, *settings, rules=()):
        lines = [*settings, "rules:", *(f"- {{{rule}}}" for rule in rules)]
        self.config = parse_config(HEAD + "".join(f"    {line}\n" for line in lines))
        self.agent = self.config.agents["a"]

    def evaluate(self, call, flow=None):
        """A call is a shell command, or (tool, arguments, server?, context?)."""
        call = ("Bash", {"command": call}) if isinstance(call, str) else call
        tool, arguments, server, context = (*call, None, None)[:4]
        arguments = {key: Decimal(str(v)) if isinstance(v, float) else v for key, v in arguments.items()}
        return evaluate(
            Call(tool, arguments, server, {"cwd": "/srv/app"} | (context or {})), self.agent, flow
        )

    def verdict(self, call, **standing):
        return decide(self.evaluate(call), self.agent, AgentState(**standing))

    def says(self, call, **standing):
        verdict = self.verdict(call, **standing)
        return f"{verdict.action} {verdict.cause}"


@pytest.fixture(scope="session")
def gate():
    return Gate
