"""Small files that pass facts from one run of the hook to a later one.

None of them can allow a call, so one that is missing or damaged just reads as empty.
"""

import json
import os
import time
from zlib import crc32

from bot.agent.credentials import user_folder
from bot.agent.verbatim_json import Json, dumps

LIFETIME = 24 * 3600  # of call records and turns


def path(*names: str) -> str:
    return os.path.join(user_folder(), "hooks", *names)


def label(*values: object) -> str:
    """A short file name for these values. Others may share it, so whoever reads the file checks."""
    return f"{crc32(dumps(values, sort=True)):08x}"


def read_json(file: str) -> Json:
    try:
        with open(file, "rb") as stream:
            found = json.load(stream)
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def write(file: str, content: Json) -> None:
    draft = os.path.join(os.path.dirname(file), f".{os.getpid()}")
    try:
        os.makedirs(os.path.dirname(file), mode=0o700, exist_ok=True)
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as stream:
            stream.write(dumps(content))
        os.replace(draft, file)
    except OSError:
        pass


def remove(file: str) -> bool:
    """Whether it was this process that removed it."""
    try:
        os.unlink(file)
    except OSError:
        return False
    return True


def claim(file: str) -> bool:
    """Whether it was this process that made it."""
    try:
        os.makedirs(os.path.dirname(file), mode=0o700, exist_ok=True)
        os.close(os.open(file, os.O_CREAT | os.O_EXCL, 0o600))
    except OSError:
        return False
    return True


def listed(folder: str) -> list[str]:
    try:
        return [os.path.join(path(folder), name) for name in os.listdir(path(folder))]
    except OSError:
        return []


def written_at(file: str) -> float:
    """0 if there is no such file."""
    try:
        return os.stat(file).st_mtime
    except OSError:
        return 0


def touch(file: str) -> None:
    try:
        os.utime(file)
    except OSError:
        write(file, {})


def clear_out() -> None:
    for file in listed("receipts") + listed("turns"):
        if time.time() - written_at(file) > LIFETIME:
            remove(file)


def heard_file(runtime: str) -> str:
    """Touched at each call, for `hook status`."""
    return path(f"{runtime}.heard")


def places_file(runtime: str) -> str:
    """Lists the files that `hook install` has put the hook in, each with what it found empty there."""
    return path(f"{runtime}.places")


def desk_file(url: str, token: str) -> str:
    """Holds the agent's `desk` for as long as the server says that the terminal may answer all its calls."""
    return path(f"desk-{label(url, token)}")


def away_file() -> str:
    """Exists from an answer in a chat until something is typed or answered at a terminal."""
    return path("away")


def presence_file() -> str:
    return path("present")


def note_presence() -> None:
    remove(away_file())
    touch(presence_file())


def question_file(session: object) -> str:
    """Exists until the session's open question has been answered."""
    return path("turns", f"question-{label(session)}")


def turn_file(runtime: str, session: str) -> str:
    return path("turns", label(runtime, session))
