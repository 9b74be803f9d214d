"""Whether a config file is still being written. Half of one may lack a `deny` rule, or a whole agent."""

import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

MAX_WRITING_TIME = 60  # a program that keeps the file open for longer has probably finished with it


def has_writer(path: Path) -> bool:
    """Linux refuses a read lease on a file that is open for writing. Other systems cannot tell."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError), path.open("rb") as file:
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # the usual signal of a broken lease is fatal
            try:
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except BlockingIOError:
                return True
    return False


def wait_for_writers(*paths: Path) -> None:
    for path in paths:
        while has_writer(path) and abs(time.time() - path.stat().st_mtime) < MAX_WRITING_TIME:
            time.sleep(0.1)
