"""What each route takes and gives, for the OpenAPI document."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Annotated, Any, NamedTuple

from msgspec import Meta

from bot.api import flows, lookups, protocol, requests, shapes
from bot.api.notifications import NotificationInput, NotificationState
from bot.api.questions import QuestionInput, QuestionState
from bot.flows.runs import Confirmation, RunAnswer, RunInput
from bot.instances.provisioning import Provisioned
from bot.instances.registry import InstanceInput, InstanceView
from bot.requests.serializers import Details, Overview
from bot.requests.submission import Submission
from storage.models import AnyStatus, TokenKind


class Operation(NamedTuple):
    name: str
    tokens: tuple[TokenKind, ...]
    gives: Any  # a JSON shape, `str` for plain text, or None
    takes: Any = None
    query: Mapping[str, Any] = MappingProxyType({})
    statuses: tuple[int, ...] = (200,)
    keyed: bool = False  # whether it reads an Idempotency-Key


def _text(description: str, pattern: str | None = None) -> Any:
    return Annotated[str, Meta(description=description, pattern=pattern)]


AGENT: tuple[TokenKind, ...] = ("agent",)
PERSON: tuple[TokenKind, ...] = ("person",)
PROVISIONER: tuple[TokenKind, ...] = ("provisioner",)
MAKES = (200, 201)

_WAIT = {"wait": _text("How long to hold the answer while it is pending, as in 25s.", "^[0-9]{1,9}[smh]?$")}
_INCLUDE = {"include": _text(f"Any of {', '.join(requests.INCLUDES)}, with commas between.")}
_NAMES = {"names": _text(f"Up to {flows.MAX_NAMES} names, with commas between.")}
_FILTERS = {
    "status": AnyStatus,
    "agent": str,
    "tool": str,
    "flow": str,
    "q": _text("Text to find anywhere in the masked call, in any letter case."),
    "approver": _text("A person who decided it, or voted on it."),
    "ids": _text(f"Up to {requests.LARGEST_PAGE} ids, with commas between."),
    "limit": Annotated[int, Meta(description=f"Clamped to 1-{requests.LARGEST_PAGE}.")],
    "cursor": _text("The `next_cursor` of the page before."),
}
_Request = shapes.ApprovalRequest

OPERATIONS = {
    "POST /v1/requests": Operation("createRequest", AGENT, _Request, Submission, statuses=MAKES, keyed=True),
    "GET /v1/requests/{id}": Operation("getRequest", AGENT, _Request, query=_WAIT),
    "DELETE /v1/requests/{id}": Operation("cancelRequest", AGENT, _Request),
    "POST /v1/requests/{id}/consume": Operation("consumeApproval", AGENT, _Request, keyed=True),
    "POST /v1/requests/{id}/outcome": Operation("reportOutcome", AGENT, _Request, protocol.Outcome),
    "POST /v1/requests/{id}/desk": Operation("reportDeskAnswer", AGENT, _Request, protocol.DeskAnswer),
    "GET /v1/requests": Operation("listRequests", AGENT + PERSON, shapes.Page, query=_FILTERS),
    "GET /v1/requests/{id}/details": Operation("getDetails", AGENT + PERSON, Details, query=_INCLUDE),
    "GET /v1/requests/{id}/receipt": Operation("getReceipt", AGENT + PERSON, str),
    "GET /v1/receipt-key": Operation("getReceiptKey", AGENT + PERSON, dict[str, str]),
    "POST /v1/requests/{id}/decision": Operation("decide", PERSON, Overview, requests.Decision),
    "POST /v1/questions": Operation(
        "askQuestion", AGENT, QuestionState, QuestionInput, statuses=MAKES, keyed=True
    ),
    "GET /v1/questions/{id}": Operation("getQuestion", AGENT, QuestionState, query=_WAIT),
    "DELETE /v1/questions/{id}": Operation("cancelQuestion", AGENT, QuestionState),
    "POST /v1/questions/{id}/desk": Operation("reportDeskReply", AGENT, QuestionState, protocol.DeskAnswer),
    "POST /v1/notifications": Operation(
        "notify", AGENT, NotificationState, NotificationInput, statuses=MAKES, keyed=True
    ),
    "GET /v1/notifications/{id}": Operation("getReply", AGENT, NotificationState, query=_WAIT),
    "DELETE /v1/notifications/{id}": Operation("stopListening", AGENT, NotificationState),
    "GET /v1/flows": Operation("listFlows", AGENT, flows.Forms, query=_NAMES),
    "GET /v1/flows/{name}": Operation("getFlow", AGENT, flows.OneForm),
    "POST /v1/flows/{name}/runs": Operation("runFlow", AGENT, RunAnswer, RunInput, statuses=MAKES),
    "POST /v1/requests/{id}/withdraw": Operation("withdrawRun", AGENT, RunAnswer, Confirmation),
    "GET /v1/lookups": Operation("listLookups", AGENT, lookups.LookupForms),
    "GET /v1/lookups/{name}": Operation("callLookup", AGENT, lookups.LookupAnswer),
    "GET /v1/values": Operation("listValidValues", AGENT, flows.Values),
    "POST /v1/instances": Operation(
        "createInstance", PROVISIONER, Provisioned, InstanceInput, statuses=MAKES, keyed=True
    ),
    "GET /v1/instances/{id}": Operation("getInstance", PROVISIONER, InstanceView),
    "PATCH /v1/instances/{id}": Operation(
        "updateInstance", PROVISIONER, InstanceView, InstanceInput, keyed=True
    ),
    "DELETE /v1/instances/{id}": Operation("deleteInstance", PROVISIONER, None, statuses=(204,)),
    "GET /healthz": Operation("checkAlive", (), shapes.Health),
    "GET /readyz": Operation("checkReady", (), shapes.Health),
    "GET /metrics": Operation("getMetrics", PERSON, str),
    "GET /openapi.json": Operation("getOpenApi", (), dict[str, Any]),
}
