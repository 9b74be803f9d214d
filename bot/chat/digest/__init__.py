"""The digest: when it is due, what happened, and its words and chart."""

from bot.chat.digest.message import compose, post, shows
from bot.chat.digest.schedule import send_if_due

__all__ = ["compose", "post", "send_if_due", "shows"]
