"""Chats that their platform has given a new id. The config may be read-only, so we remember the change."""

import logging
from dataclasses import replace

from bot.access.routing import channels_in
from bot.chat.bot import Bot
from bot.config.model import Channel, Config
from storage import kv, messages
from storage.engine.transaction import Transaction

log = logging.getLogger(__name__)


def record(tx: Transaction, bot: Bot, chat: str, to: str) -> None:
    app, platform = bot.app, bot.platform
    messages.move_chat(tx, messages.ChatQueue(platform.name, bot.scopes, chat), to)
    if channels_in(app.config, platform.name, chat):
        log.warning("The %s chat %s has become %s. Change it in the config.", platform.title, chat, to)
        kv.Text(_key(platform.name, chat)).put(tx, to)
        app.config = applied(tx, app.config)


def applied(tx: Transaction, config: Config) -> Config:
    """The config with each channel at its chat's current id."""

    def current(channel: Channel) -> Channel:
        moved = kv.Text(_key(channel.platform, channel.chat)).get(tx)
        return replace(channel, chat=moved) if moved else channel

    channels = {name: current(channel) for name, channel in config.channels.items()}
    return config if channels == config.channels else replace(config, channels=channels)


def _key(platform: str, chat: str) -> str:
    return f"moved:{platform}:{chat}"
