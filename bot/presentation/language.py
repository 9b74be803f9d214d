"""Translation. Functions that word something take the reader's gettext as `_`."""

import gettext
import io
from collections.abc import Callable
from functools import cache
from importlib.resources import files

from bot.config.model import Config

Gettext = Callable[[str], str]


@cache
def translator(language: str) -> Gettext:
    if language == "en":
        return str
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    # Compiled here, so that there is no build step and no stale binary catalogue.
    compiled = io.BytesIO()
    with files(__package__).joinpath("locale", f"{language}.po").open("rb") as catalogue:
        write_mo(compiled, read_po(catalogue))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled).gettext


def language_in(config: Config, platform: str, chat: str, topic: str | None) -> Gettext:
    """This topic's channel counts first, then the whole chat's, then one that names another language."""
    here = [it for it in config.channels.values() if (it.platform, it.chat) == (platform, chat)]
    here.sort(key=lambda it: (it.topic != topic, it.topic is not None, it.language == config.language))
    return translator(here[0].language if here else config.language)
