"""Who is acting. Every change takes an actor, and checks it in the transaction that makes the change."""

from dataclasses import dataclass
from typing import Self

from bot.access import tokens
from bot.app import OPERATOR, SERVER, App
from bot.errors import ClientError
from storage.engine.transaction import Transaction
from storage.models import Token


@dataclass(frozen=True, slots=True)
class Actor:
    name: str  # a person or an agent, as the audit log names them
    via: str  # a messenger, "inbox", "api" or "home"
    token: Token | None = None  # none in a chat, where the messenger says who is there

    @classmethod
    def with_token(cls, token: Token) -> Self:
        return cls(token.subject, "inbox" if token.kind == "session" else "api", token)

    @property
    def owns_home(self) -> bool:
        """Whoever can open the home could edit its files anyway, so no role limits them."""
        return self.via == "home"


THE_OPERATOR = Actor(OPERATOR, "home")
THE_SERVER = Actor(SERVER, "home")


class NotAllowed(ClientError):
    """The actor's role does not allow this."""

    def __init__(self, code: str, message: str, agent: str | None = None) -> None:
        super().__init__("authorization", code, message)
        self.agent = agent


def check(tx: Transaction, app: App, actor: Actor) -> None:
    """Raises if the actor's token has stopped working since they showed it."""
    if actor.token:
        tokens.check(tx, app, actor.token)
