"""One question's life, seen from the agent: ask, wait for the answer, or withdraw."""

from __future__ import annotations

from bot.agent.approval import ApprovalRequest, is_request_id
from bot.agent.client import Reply

ENDINGS = {
    "answered": "was answered",
    "denied": "was not answered",
    "expired": "expired before anyone answered it",
    "cancelled": "was cancelled",
}


class Question(ApprovalRequest):
    """Its submission is the body of `POST /v1/questions`. There is nothing to spend."""

    route = "/v1/questions"
    answer: str | list[str] | None = None

    @property
    def name(self) -> str:
        return f"question #{self.number}" if self.number else "the question"

    @property
    def ending(self) -> str:
        note = f": {self.note}" if self.note and self.status != "answered" else "."
        return f"nodgate: {self.name} {ENDINGS[self.status]}{note}"

    def read(self, reply: Reply) -> None:
        state = reply.body
        if not (
            is_request_id(state.get("id"))
            and self.id in ("", state["id"])
            and state.get("question") == self.submission["question"]
            and state.get("status") in ("pending", *ENDINGS)
        ):
            raise self._client.bad_answer("not the question that was sent")
        self.id, self.status, self.answer, self.reply = (
            state["id"],
            state["status"],
            state.get("answer"),
            reply,
        )
        self.note, self.number = str(state.get("note") or ""), str(state.get("number"))
        self.cause = reply.headers.get("nodgate-cause", "")
