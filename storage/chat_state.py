"""Short-lived facts about a bot's chats."""

from typing import NamedTuple

from storage import kv
from storage.engine.transaction import Transaction


class BacklogLine(NamedTuple):
    update_at: float
    key: str  # of its message


def backlog_line(tx: Transaction, chat: str) -> BacklogLine | None:
    """Here and below, `chat` names the platform and the bot too."""
    mark = kv.get(tx, f"backlog:{chat}")
    return BacklogLine(mark.number, mark.text) if mark else None


def save_backlog_line(tx: Transaction, chat: str, line: BacklogLine | None) -> None:
    if line:
        kv.put(tx, f"backlog:{chat}", *line)
    else:
        kv.drop(tx, f"backlog:{chat}")


def awaited_text(chat: str, user: str) -> kv.Value[str]:
    """The key of the message that this user's next text answers, since they pressed a button to write."""
    return kv.Value(f"replying:{chat}:{user}", str)
