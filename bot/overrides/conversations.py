"""The conversations whose mode a person can set. Each is represented by its latest request."""

from msgspec.structs import replace

from bot.app import App
from bot.config.model import DAY
from bot.overrides import state
from storage import overrides
from storage.engine.transaction import Transaction
from storage.models import Mode, Request
from storage.reports import conversations

RECENT = 7 * DAY
MAX_COUNT = 20


def recent(tx: Transaction, app: App, agent: str) -> list[Request]:
    """Newest first."""
    return conversations.latest(tx, agent, app.clock.now() - RECENT, MAX_COUNT)


def mode_of(tx: Transaction, app: App, conversation: Request) -> Mode | None:
    """The mode that its next ordinary call would meet."""
    agent = app.config.agents[conversation.agent]
    ordinary = replace(conversation, terms=replace(conversation.terms, quorum=1))
    return state.read(tx, app, agent, ordinary, agent.approvers).mode


def mode_of_agent(tx: Transaction, agent: str) -> Mode | None:
    whole = (it for it in reversed(overrides.of_agent(tx, agent)) if it.session is None and it.token is None)
    return next((it.mode for it in whole if it.kind == "mode"), None)
