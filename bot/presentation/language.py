"""Translation. Functions that word something take the reader's gettext as `_`."""

import gettext
import io
from collections.abc import Callable
from functools import cache
from pathlib import Path

from bot.config.model import Config

Gettext = Callable[[str], str]


@cache
def translator(language: str) -> Gettext:
    if language == "en":
        return str
    import polib

    # Compiled here, so that an edited catalogue takes effect with no build step.
    catalogue = polib.pofile(str(Path(__file__).with_name("locale") / f"{language}.po"))
    return gettext.GNUTranslations(io.BytesIO(catalogue.to_binary())).gettext


def language_in(config: Config, platform: str, chat: str, topic: str | None) -> Gettext:
    """This topic's channel counts first, then the whole chat's, then one that names another language."""
    here = [it for it in config.channels.values() if (it.platform, it.chat) == (platform, chat)]
    here.sort(key=lambda it: (it.topic != topic, it.topic is not None, it.language == config.language))
    return translator(here[0].language if here else config.language)
