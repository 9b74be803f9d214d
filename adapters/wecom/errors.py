"""WeCom's error codes, in terms of what to do next."""

from adapters.interface import DeliveryError

RATE_LIMITED = 45009
RATE_LIMITED_OR_UNKNOWN_CHAT = 846607
RATE_WAIT = 60  # WeCom counts by the minute, and does not say how long to wait
ADVICE = {
    853000: "Check the Bot ID and Secret, and run `nodgate connect wecom` again.",
    93006: "Check the chat's id, and that the robot is in that chat.",
    40058: "WeCom does not accept this message.",
    40016: "WeCom does not accept these buttons.",
}


def refused(code: int, reason: str) -> DeliveryError:
    if code == RATE_LIMITED:
        return DeliveryError(f"WeCom asks us to slow down ({code}).", retry_after=RATE_WAIT)
    if code == RATE_LIMITED_OR_UNKNOWN_CHAT:  # no `retry_after`, so that status shows it if it lasts
        return DeliveryError(
            f"WeCom refused ({code}). Either we sent too fast, or nobody has written to the robot in "
            "that chat yet: send it /help there."
        )
    problem = f"WeCom refused ({code}): {reason.rstrip('.') or 'no reason given'}."
    return DeliveryError(f"{problem} {ADVICE.get(code, '')}".strip(), permanent=code in ADVICE)


def evicted() -> DeliveryError:
    return DeliveryError(
        "Another program connected as this robot, and WeCom keeps only the newest connection. "
        "Stop that program, or give nodgate a robot of its own.",
        permanent=True,
    )


def closed() -> DeliveryError:
    return DeliveryError("WeCom closed the connection.")
