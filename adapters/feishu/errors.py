"""Feishu's error codes, in terms of what to do next."""

from adapters.interface import DeliveryError

RATE_LIMITED = (99991400, 230020)
TOKEN_EXPIRED = (99991661, 99991663)
MISSING_SCOPE = 99991672
BUSY = (1, 1000040343)
GONE = (230011, 230110, 230031)  # recalled, deleted, or older than 14 days
BAD_SECRET = "Check the App ID and App Secret, and run `nodgate connect feishu` again."
ADVICE = {
    **dict.fromkeys((10003, 10014, 99991543, 1000040344, 1000040345), BAD_SECRET),
    1000040351: "The app belongs to the other of Feishu and Lark. Put `lark:` before a Lark app's ID only.",
    MISSING_SCOPE: 'Add that scope under "Permissions & Scopes", and publish a new version.',
    230002: "Add the bot to the group.",
    230006: 'Add the feature "Bot" to the app, and publish a new version.',
    230013: "Make the app available to this person, and publish a new version.",
    230028: "Your organisation's content audit stopped it, as a phone number or an email address can.",
    232009: "The group has been dissolved. Pair another chat.",
}


class Refused(DeliveryError):
    def __init__(self, status: int, code: int, reason: str, reset: str | None) -> None:
        self.code = code
        if status == 429 or code in RATE_LIMITED:
            wait = float(reset) if reset and reset.isdecimal() else 1
            super().__init__(f"Feishu asks us to wait {wait:g} s ({code}).", retry_after=wait)
        elif status >= 500 or code in BUSY or code in TOKEN_EXPIRED:
            super().__init__(f"Feishu failed ({code or status}).")
        else:
            problem = f"Feishu refused ({code}): {reason.rstrip('.') or 'no reason given'}."
            super().__init__(f"{problem} {ADVICE.get(code, '')}".strip(), permanent=True, gone=code in GONE)


def not_feishu() -> DeliveryError:
    return DeliveryError("The answer did not look like Feishu's. Check the API address.")
