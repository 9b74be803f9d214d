"""Assessment + settings + grants -> allow, ask or deny, with the reason. Pure."""

from bot.policy.evaluation import Evaluation, evaluate, for_a_person
from bot.policy.explain import effective
from bot.policy.grants import covers
from bot.policy.verdicts import AgentState, Mode, Verdict, decide

__all__ = [
    "AgentState",
    "Evaluation",
    "Mode",
    "Verdict",
    "covers",
    "decide",
    "effective",
    "evaluate",
    "for_a_person",
]
