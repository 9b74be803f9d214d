"""What a new config means for the requests, messages and grants that were made under the old one."""

from functools import partial

from bot.access.permissions import approvers_of
from bot.app import SERVER, App
from bot.config.model import Agent, Config
from bot.overrides import changes
from bot.overrides.state import LOOSENING
from bot.requests.resolve import cancel_if_pending
from storage import messages, requests
from storage import overrides as stored_permits
from storage.engine.transaction import Transaction

BATCH_SIZE = 500


def routes(config: Config, agent: Agent) -> set[str]:
    """Every channel that one of an agent's requests may go to."""
    lists = [
        agent.channels,
        *(rule.channels for rule in agent.rules),
        *(it.channels for it in agent.escalate),
    ]
    return {
        name for names in [*lists, *(it.channels for it in config.flows.values())] for name in names or ()
    }


async def follow_config(app: App) -> None:
    await app.db.write(lambda tx: _readdress(tx, app.config))
    await app.db.write(lambda tx: _revoke_for_leavers(tx, app.config))
    for numbers in await app.db.read(partial(_stranded, config=app.config)):
        await app.db.write(partial(_cancel, app=app, numbers=numbers), bulk=True)


def _readdress(tx: Transaction, config: Config) -> None:
    """No card goes to a chat that has been taken out, and a corrected id gets the cards that it missed."""
    for unsent in messages.unsent_to_channels(tx):
        channel, agent = config.channels.get(unsent.channel), config.agents.get(unsent.scope)
        routed = unsent.kind == "digest" or (agent and unsent.channel in routes(config, agent))
        place = (channel.platform, channel.chat, channel.topic) if channel and routed else None
        if place != (unsent.platform, unsent.chat, unsent.topic):
            messages.readdress(tx, unsent, place)


def _revoke_for_leavers(tx: Transaction, config: Config) -> None:
    """Or another agent of the same name would inherit them."""
    for permit in stored_permits.live(tx):
        if permit.agent not in config.agents and (
            permit.kind in ("grant", "approve_all") or permit.mode in LOOSENING
        ):
            changes.revoke(tx, permit, SERVER)


def _stranded(tx: Transaction, config: Config) -> list[list[int]]:
    """The pending requests that nobody is left to decide, in batches."""
    batches, after = [], 0
    while found := requests.find(tx, requests.Filter("pending", after=after), BATCH_SIZE, oldest_first=True):
        batches.append([it.number for it in found if not approvers_of(config, it).approvers])
        after = found[-1].number
    return [batch for batch in batches if batch]


def _cancel(tx: Transaction, app: App, numbers: list[int]) -> None:
    for request in filter(None, (requests.get(tx, number) for number in numbers)):
        note = "Its agent, flow or approvers were taken out of the config."
        cancel_if_pending(tx, app, request, "config", note)
