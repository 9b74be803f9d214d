"""The commands that a platform offers as one types."""

import logging
from typing import get_args

from adapters.interface import Adapter, DeliveryError
from bot.chat.commands.help import menu
from bot.config.model import Config, Language
from bot.presentation.language import translator

log = logging.getLogger(__name__)


async def set_menu(adapter: Adapter, config: Config) -> None:
    """Each person's app picks their language's. Commands work without a menu."""
    try:
        await adapter.set_menu(menu(translator(config.language), config))
        for language in get_args(Language):
            await adapter.set_menu(menu(translator(language), config), language)
    except DeliveryError as error:
        log.warning("The command menu was not set. %s", error)
