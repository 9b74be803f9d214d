"""One request's life, seen from the agent: submit, wait, spend, report, or withdraw."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from bot.agent.client import TIMEOUT, Client, Refused, Reply, ServerError, new_key
from bot.agent.verbatim_json import Json, dig

ENDINGS = {
    "approved": "was approved",
    "denied": "was denied",
    "expired": "expired before anyone approved it",
    "cancelled": "was cancelled",
}
# Causes that stand for someone's wish. The other one, `routine`, means merely that the risk was low.
DELIBERATE = {"person", "grant", "approve_all", "mode", "rule", "trust", "profile"}
REQUEST_ID = re.compile(r"[0-9a-fA-F-]{36}")
GRACE = 2.0  # seconds past the deadline in which the server may still say how it ended
PARTING = 1.5  # seconds for a last message that nothing depends on


class ApprovalRequest:
    """A call may run only if `status` is `approved`. A method that cannot tell raises `ServerError`."""

    def __init__(self, client: Client, submission: Json) -> None:
        self.submission = submission
        self.status = "pending"
        self.id = self.number = self.cause = self.note = ""
        self.lifetime = 0.0
        self.waited = False
        self._client = client
        self._key = new_key()

    @property
    def deliberate(self) -> bool:
        return self.status == "approved" and self.cause in DELIBERATE

    @property
    def name(self) -> str:
        return f"request #{self.number}" if self.number else "the request"

    @property
    def ending(self) -> str:
        return f"nodgate: {self.name} {ENDINGS[self.status]}" + (f": {self.note}" if self.note else ".")

    def decide(
        self,
        waiting: Callable[[ServerError | None], object] = lambda _outage: None,
        *,
        poll: int = 25,
        persist: bool = False,
        limit: float = float("inf"),
    ) -> None:
        """Submit, and wait until the request has ended, or `limit` seconds have passed.

        `waiting` is called before each poll, with the last one's failure. To `persist` is to sit out
        an outage until the request's deadline. However the wait ends, it leaves no live card behind.
        """
        give_up = time.monotonic() + limit
        try:
            self._submit(min(TIMEOUT, limit))
            self._wait(waiting, poll, persist, min(give_up, time.monotonic() + self.lifetime + GRACE))
        except BaseException as error:
            if self.id or not isinstance(error, Exception):
                self.withdraw()
            raise
        if self.status == "pending":
            self.withdraw()
            self.status, self.note = "expired", ""

    def spend(self, patience: float = TIMEOUT) -> None:
        """Use up the approval, just before the call runs."""
        try:
            reply = self._client.send("POST", f"{self._path}/consume", key=self._key, patience=patience)
        except Refused as refusal:
            if refusal.code != "approval_expired":
                raise
            self.status, self.note = "expired", "It was approved, but not used in time."
            return
        self.read(reply)
        if not dig(reply.body, "consumption", "consumed_at"):
            raise self._client.stranger("the approval was not spent")

    def report(self, succeeded: bool, note: str | None = None) -> None:
        outcome = {"status": "succeeded" if succeeded else "failed", **({"note": note} if note else {})}
        self._client.send("POST", f"{self._path}/outcome", outcome)

    def withdraw(self) -> None:
        """Take the card back if the server can be told. If not, approving it runs nothing anyway."""
        with suppress(ServerError):
            if not self.id:  # stopped in mid-submission: the same key finds the request, if it arrived
                self._submit(PARTING / 2)
            if self.status == "pending":
                self._client.send("DELETE", self._path, patience=PARTING)

    def read(self, reply: Reply) -> None:
        """Believe only a whole request, about the call that was submitted."""
        request = reply.body
        try:
            created, deadline = (
                datetime.fromisoformat(request[key]) for key in ("created_at", "deadline_at")
            )
            lifetime, status = (deadline - created).total_seconds(), request["status"]
            sound = (
                REQUEST_ID.fullmatch(request["id"])
                and self.id in ("", request["id"])
                and all(
                    request.get(key) == self.submission.get(key) for key in ("server", "tool", "arguments")
                )
                and (status == "pending" or (status in ENDINGS and request["decision"]["status"] == status))
            )
        except (KeyError, TypeError, ValueError):
            sound = False
        if not sound:
            raise self._client.stranger("not the request that was sent")
        self.id, self.status, self.lifetime = request["id"], status, lifetime
        self.note = str(dig(request, "decision", "note") or "")
        self.number = reply.headers.get("Nodgate-Number", "")
        self.cause = reply.headers.get("Nodgate-Cause", "")

    @property
    def _path(self) -> str:
        return f"/v1/requests/{self.id}"

    def _submit(self, patience: float) -> None:
        self.read(
            self._client.send("POST", "/v1/requests", self.submission, key=self._key, patience=patience)
        )

    def _wait(
        self, waiting: Callable[[ServerError | None], object], poll: int, persist: bool, give_up: float
    ) -> None:
        outage: ServerError | None = None
        while self.status == "pending" and (left := give_up - time.monotonic()) > 0:
            self.waited = True
            waiting(outage)
            asked, hold = time.monotonic(), max(1, min(poll, int(left)))
            try:
                path = f"{self._path}?wait={hold}s"
                self.read(self._client.send("GET", path, patience=min(hold + TIMEOUT, max(left, hold + 0.5))))
                outage = None
            except ServerError as error:
                if not persist or (isinstance(error, Refused) and error.status != 429):
                    raise
                outage = error
            if self.status == "pending":  # a server that answers at once must not be hammered
                time.sleep(max(0, asked + (1 if outage else 0.2) - time.monotonic()))
        if outage:
            raise outage
