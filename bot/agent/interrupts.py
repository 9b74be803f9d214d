"""The two ways in which a wait is cut short: a signal, and a time limit."""

from __future__ import annotations

import signal
import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)
]


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        super().__init__(f"Stopped by {signal.Signals(number).name}.")
        self.exit_code = 128 + number


def on_stop(handle: Callable[[int], object]) -> None:
    for number in STOP_SIGNALS:
        under_nohup = number.name == "SIGHUP" and signal.getsignal(number) is signal.SIG_IGN
        if not under_nohup:
            signal.signal(number, lambda received, _frame: handle(received))


def raise_on_stop() -> None:
    """Turn the first stop signal into `Interrupted`. Later ones must not break the clearing up."""

    def interrupt(number: int) -> None:
        ignore_stop()
        raise Interrupted(number)

    on_stop(interrupt)


def ignore_stop() -> None:
    on_stop(lambda _number: None)  # not SIG_IGN, which a child would inherit


def within(seconds: float, work: Callable[[], T]) -> T:
    """Do the work or raise TimeoutError. A socket's timeout stops neither a name lookup nor a trickle."""
    results: list[T] = []
    errors: list[Exception] = []

    def attempt() -> None:
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(seconds)
    if results:
        return results[0]
    raise errors[0] if errors else TimeoutError("timed out")
