"""Marks our own phrases for translation, wherever they are written."""


def N_(phrase: str) -> str:
    """Puts a phrase in the catalogue. It is translated later, where it is shown."""
    return phrase
