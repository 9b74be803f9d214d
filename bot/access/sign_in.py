"""One-time links to the browser inbox, and the sessions that they are spent on."""

import hashlib

from bot.access import tokens
from bot.app import App
from bot.config.model import DAY, MINUTE, Config
from bot.errors import ClientError
from storage import kv
from storage.engine.transaction import Transaction
from storage.models import Token

LINK_TTL = 10 * MINUTE
SESSION_TTL = 7 * DAY


def link(tx: Transaction, app: App, person: str, actor: str) -> str:
    return f"{app.settings.url}/login/{tokens.issue(tx, 'login', person, actor, lasts=LINK_TTL)}"


def default_person(config: Config) -> str | None:
    """Whom a link is for when nobody is named: the only person, or the first admin."""
    people = config.people.values()
    return next((person.name for person in people if person.admin or len(people) == 1), None)


async def start_session(app: App, link_token: str, browser_key: str | None) -> str:
    """Spends a link, and gives the session's token."""
    token = await tokens.authenticate(app, link_token, "login")

    def unit(tx: Transaction) -> str | ClientError:
        if not tokens.revoke(tx, token, token.subject):
            return ClientError("authentication", "invalid_token", "The link has been used.")
        text = tokens.issue(tx, "session", token.subject, token.subject, lasts=SESSION_TTL)
        if browser_key and (session := tokens.find(tx, text)):
            kv.put(tx, f"browser:{session.id}", text=_hash(browser_key), until=session.expires_at)
        return text

    return await app.db.write(unit)


async def is_own_browser(app: App, session: Token, browser_key: str) -> bool:
    """Whether this is the key that the browser signed in with, if it gave one.

    A cookie goes to every port of its host, so also to a development server that an agent has started.
    The key is in storage that only our own port can read, and without it a session can change nothing.
    """
    bound = await app.db.read_on_loop(lambda tx: kv.get(tx, f"browser:{session.id}"))
    return bound is None or bound.text == _hash(browser_key)


def _hash(browser_key: str) -> str:
    return hashlib.sha256(browser_key.encode()).hexdigest()
