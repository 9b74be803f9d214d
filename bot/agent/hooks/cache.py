"""Ties a call's two hook events together, so that it never makes two cards.

The second event carries no call id, so the first leaves the request's id in a file named after the call.
A receipt proves nothing, since the agent could write one: the server is asked what became of that request.
"""

import time
from contextlib import suppress
from pathlib import Path

from bot.agent.approval import REQUEST_ID, ApprovalRequest
from bot.agent.client import Client, Refused
from bot.agent.credentials import user_folder
from bot.agent.verbatim_json import Json, dig, fingerprint

LIFETIME = 600  # seconds; another slow hook may stand between the two events


def leave(approval: ApprovalRequest) -> None:
    with suppress(OSError):  # without it the person is asked again, which is safe
        path = _path(approval.submission)
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.write_text(approval.id, encoding="ascii")
        if approval.id.endswith("0"):  # most receipts are never taken; clear them out now and then
            for old in filter(_is_stale, path.parent.iterdir()):
                old.unlink()


def take(client: Client, submission: Json, patience: float) -> ApprovalRequest | None:
    """The request that let this call through a moment ago. Only one taker gets it."""
    path = _path(submission)
    try:
        request_id, stale = path.read_text(encoding="ascii"), _is_stale(path)
        path.unlink()
        if stale or not REQUEST_ID.fullmatch(request_id):
            return None
        reply = client.send("GET", f"/v1/requests/{request_id}", patience=patience)
    except (OSError, UnicodeError, Refused):
        return None
    if _path(reply.body) != path:
        return None
    approval = ApprovalRequest(client, reply.body)
    approval.read(reply)
    return approval if approval.status == "approved" else None


def _path(call: Json) -> Path:
    server, tool, arguments = (call.get(key) for key in ("server", "tool", "arguments"))
    if (server, tool) == (None, "Bash") and isinstance(
        arguments, dict
    ):  # Codex adds this at the second event
        arguments = {name: value for name, value in arguments.items() if name != "description"}
    place = [dig(call, "context", key) for key in ("session_id", "turn_id", "cwd")]
    return user_folder() / "receipts" / fingerprint([server, tool, arguments, place])


def _is_stale(path: Path) -> bool:
    return time.time() - path.stat().st_mtime > LIFETIME
