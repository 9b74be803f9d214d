"""The start of a turn, which names its task, and its end, of which an absent person is told."""

import os
import re
import time

from bot.agent.hooks import state
from bot.agent.hooks.invocation import Invocation
from bot.agent.hooks.submission import field

MAX_TASK_LENGTH = 120
WAKE_UP = "<task-notification>"  # how Claude Code starts a prompt that nobody typed


def started(hook: Invocation) -> None:
    session, prompt = (field(hook.runtime, hook.payload, name).strip() for name in ("session_id", "task"))
    file, typed = state.turn_file(hook.runtime.name, session), not prompt.startswith(WAKE_UP)
    task = _start_of(prompt) if typed else state.read_json(file).get("task")
    state.write(file, {"session": session, "task": task, "id": os.urandom(8).hex(), "at": time.time()})
    if typed and hook.has_terminal:
        state.remove(state.away_file())


def _start_of(prompt: str) -> str:
    """Never cut inside a word, since the server could not recognise half of a secret in order to mask it."""
    line = prompt.partition("\n")[0]
    if len(line) <= MAX_TASK_LENGTH:
        return line
    return re.sub(r"[!-~]*\Z", "", line[:MAX_TASK_LENGTH]).rstrip() + "…"
