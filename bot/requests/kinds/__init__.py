"""The kinds of request. Each says how it is judged, what a person can answer, and what its ending does."""

from bot.requests.kinds.approval import Approval
from bot.requests.kinds.flow_run import FlowRun
from bot.requests.kinds.plan import Plan
from bot.requests.kinds.question import Question
from bot.requests.kinds.test_card import TestCard
from storage.models import Request

APPROVAL, PLAN, FLOW_RUN, QUESTION, TEST_CARD = Approval(), Plan(), FlowRun(), Question(), TestCard()
_BY_NAME = {kind.name: kind for kind in (APPROVAL, PLAN, FLOW_RUN, QUESTION, TEST_CARD)}


def kind_of(request: Request) -> Approval:
    return _BY_NAME[request.kind]
