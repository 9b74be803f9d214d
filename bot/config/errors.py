"""How a mistake in the settings or the config is reported."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path

from adapters import PLATFORMS

_MAX_QUOTED_LENGTH = 30
_MAX_LISTED = 24


class ConfigError(Exception):
    """Its text names the file, the line and the fix, and never holds a secret."""


def secret_name(word: str) -> str | None:
    """The vault entry whose shape this word has. A shape that any word would fit tells us nothing."""
    if word.startswith("whsec_"):
        return "WEBHOOK_SECRET"
    for platform in PLATFORMS.values():
        for secret in platform.secrets:
            fits_any_word = not secret.shaped or re.fullmatch(secret.pattern, "w" * len(word))
            if re.fullmatch(secret.pattern, word) and not fits_any_word:
                return secret.name
    return None


def quoted(text: str) -> str:
    """The user's text for a message, unless it could be a secret. The line number finds it anyway."""
    harmless = re.fullmatch(r"[\w .@/+-]*", text) and not re.search(r"[^\W_]{16}|\d.*\d.*\d.*\d.*\d", text)
    return f"'{text}'" if harmless and len(text) <= _MAX_QUOTED_LENGTH and not secret_name(text) else "this"


def suggestion(word: str, known: Collection[str]) -> str:
    folded = {name.casefold(): name for name in known}
    if close := get_close_matches(word.casefold(), folded, n=1):
        return f"Did you mean '{folded[close[0]]}'?"
    if not known:
        return "There are none yet."
    names = list(known)
    return f"Use one of: {', '.join(names[:_MAX_LISTED])}{', ...' if names[_MAX_LISTED:] else '.'}"


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    except FileNotFoundError:
        raise ConfigError(f"{path} does not exist. Check the path, or run `nodgate serve` first.") from None
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}. Check its path and owner.") from None
