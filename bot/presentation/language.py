"""Translation. Functions that word something take the reader's gettext as `_`."""

import gettext
import io
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from bot.access.routing import channels_in
from bot.config.model import Config

if TYPE_CHECKING:
    from polib import POFile

Gettext = Callable[[str], str]
MAX_RETRANSLATED = 2000


@cache
def translator(language: str) -> Gettext:
    if language == "en":
        return str
    # Compiled here, so that an edited catalogue takes effect with no build step.
    return gettext.GNUTranslations(io.BytesIO(_catalogue(language).to_binary())).gettext


def retranslated(_: Gettext, text: str) -> str:
    """Translates what was worded in English for an agent or a log, such as a verdict or an error.

    Each sentence is looked up in the catalogue, where `{0}` stands for any text. One that is not there stays.
    """
    if _ is str or len(text) > MAX_RETRANSLATED:
        return text
    return " ".join(_sentence(_, it) for it in sentences(text)).replace("。 ", "。")


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.?]) (?=[A-Z`{])", text)


def _sentence(_: Gettext, text: str) -> str:
    if not text:  # to gettext, that names the catalogue's header
        return text
    if (whole := _(text)) != text:
        return whole
    for template, parts in _templates():
        if values := _filled_in(parts, text):
            return _(template).format(*(_sentence(_, it) for it in values))
    return text


def _filled_in(parts: list[str], text: str) -> list[str] | None:
    """What stands between a template's fixed parts."""
    first, *middle, last = parts
    if not (text.startswith(first) and text[len(first) :].endswith(last)):
        return None
    rest, values = text[len(first) : len(text) - len(last)], []
    for part in middle:
        value, found, rest = rest.partition(part)
        if not found:
            return None
        values.append(value)
    return [*values, rest]


@cache
def _templates() -> list[tuple[str, list[str]]]:
    """The most specific first. All catalogues have the same English, so any will do."""
    found = ((it.msgid, re.split(r"\{\d\}", it.msgid)) for it in _catalogue("zh") if "{0}" in it.msgid)
    return sorted(found, key=lambda it: (not it[0].endswith("."), -sum(map(len, it[1]))))


@cache
def _catalogue(language: str) -> "POFile":
    import polib

    return polib.pofile(str(Path(__file__).with_name("locale") / f"{language}.po"))


def language_in(config: Config, platform: str, chat: str, topic: str | None) -> Gettext:
    """This topic's channel counts first, then the whole chat's, then one that names another language."""
    here = channels_in(config, platform, chat)
    here.sort(key=lambda it: (it.topic != topic, it.topic is not None, it.language == config.language))
    return translator(here[0].language if here else config.language)
