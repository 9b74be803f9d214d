"""The messengers. Each folder declares a `PLATFORM`, and imports its library only when a bot is opened."""

from importlib import import_module

from adapters.interface import Platform

NAMES = ("telegram", "slack", "discord", "matrix", "feishu", "wecom")

PLATFORMS: dict[str, Platform] = {name: import_module(f"adapters.{name}").PLATFORM for name in NAMES}
