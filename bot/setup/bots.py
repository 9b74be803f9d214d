"""Speaking to a bot from a command. Nothing here listens."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import click

from adapters.events import Sender
from adapters.interface import Adapter, Platform
from bot.config.settings import Settings
from storage.vault import Vault

Secrets = Mapping[str, str]


def stored(vault: Vault, platform: Platform, scope: str) -> Secrets | None:
    """The secrets of the bot that speaks for an agent, if the vault has them all."""
    secrets = {secret.name: vault.get(secret.name, scope) or "" for secret in platform.secrets}
    return secrets if all(secrets.values()) else None


@asynccontextmanager
async def opened(
    settings: Settings, platform: Platform, secrets: Secrets
) -> AsyncIterator[tuple[Adapter, Sender]]:
    adapter = platform.open(secrets, settings.api_url(platform.name))
    try:
        yield adapter, await adapter.identify()
    finally:
        await adapter.close()


def identify(
    settings: Settings, platform: Platform, secrets: Secrets, *, alone: bool = False, may_evict: bool = False
) -> Sender:
    """With `alone`, also fails if another program is set up to take the bot's events.

    With `may_evict`, checks the secrets even if that takes the bot's single connection.
    """

    async def ask() -> Sender:
        async with opened(settings, platform, secrets) as (adapter, me):
            if may_evict:
                await adapter.check_secrets()
            if alone:
                await adapter.check_exclusive()
            if adapter.warning:
                click.echo(adapter.warning, err=True)
            return me

    return asyncio.run(ask())
