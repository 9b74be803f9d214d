"""`nodgate digest`."""

from typing import TYPE_CHECKING

import click

from bot.cli.home import known, open_app

if TYPE_CHECKING:
    from bot.app import App
    from bot.config.model import Channel

MAX_PRINTED = 100


@click.command()
@click.option(
    "--send", is_flag=True, help="Send it to the digest's channels now. The schedule stays as it is."
)
@click.option("--channel", metavar="NAME", help="Only this channel's digest.")
def digest(send: bool, channel: str | None) -> None:
    """Print the digest of the last 24 hours, or send it.

    \b
    Example:
      nodgate digest
      nodgate digest --send --channel phone
    """
    with open_app() as app:
        channels = app.config.channels
        chosen = channels[known("channel", channel, channels)] if channel else None
        (_send if send else _print)(app, chosen)


def _print(app: "App", channel: "Channel | None") -> None:
    from bot.access.readers import ChatReaders, Readers, agents_for
    from bot.chat.digest.facts import gather
    from bot.chat.digest.period import Period
    from bot.chat.digest.wording import Wording
    from bot.presentation.language import translator
    from bot.presentation.text import plain

    readers = Readers(app, app.config.agents)
    if channel:
        readers = ChatReaders(app, agents_for(app, channel), channel.platform, channel.chat)
    facts = app.db.read_now(lambda tx: gather(tx, readers, Period.last_day(tx)))
    locale = channel or app.config
    wording = Wording(translator(locale.language), app, facts, locale.timezone)
    click.echo(
        plain(
            [wording.uncovered(channel.name)]
            if channel and not readers.agents
            else wording.blocks(MAX_PRINTED)
        )
    )


def _send(app: "App", channel: "Channel | None") -> None:
    from bot.chat.digest.message import post_to_channel
    from bot.chat.digest.period import Period
    from bot.chat.digest.schedule import destinations
    from bot.ops import health
    from storage.engine.transaction import Transaction

    channels = [channel] if channel else list(destinations(app).values())
    if not channels:
        raise click.ClickException(
            "There is no channel to send it to. Name one with --channel, or add one with `nodgate connect`."
        )

    def unit(tx: Transaction) -> None:
        period = Period.last_day(tx)
        for each in channels:
            post_to_channel(tx, app, each, period)

    app.db.write_now(unit)
    state, names = app.db.read_now(lambda tx: health.read(tx, app)), ", ".join(it.name for it in channels)
    if not state.servers:
        click.echo(
            f"Queued for {names}, but no server is running to deliver it. Start one with `nodgate serve`."
        )
    elif state.vault_problem:
        click.echo(f"Queued for {names}, but it cannot be delivered yet. {state.vault_problem}")
    else:
        click.echo(f"Sending to {names}. If it does not arrive, `nodgate status` says why.")
