"""Issuing, checking and revoking tokens. Only their hashes are kept."""

import hashlib
import secrets

from bot.app import App
from bot.errors import ClientError
from storage import audit, tokens
from storage.engine.transaction import Transaction
from storage.models import Token, TokenKind

PREFIXES: dict[TokenKind, str] = {
    "agent": "nga_",
    "person": "ngp_",
    "provisioner": "ngv_",
    "login": "ngl_",
    "session": "ngs_",
    "pairing": "ngc_",
}


def issue(
    tx: Transaction,
    kind: TokenKind,
    subject: str,
    actor: str,
    *,
    person: str | None = None,
    instance: str | None = None,
    lasts: float | None = None,
) -> str:
    text = PREFIXES[kind] + secrets.token_urlsafe(32)
    expires_at = tx.now + lasts if lasts else None
    token = Token(secrets.token_hex(6), _hash(text), kind, subject, person, instance, tx.now, expires_at)
    tokens.add(tx, token)
    audit.record(tx, "token.issued", actor, token=token.id, type=kind, subject=subject, person=person)
    return text


def revoke(tx: Transaction, token: Token, actor: str) -> bool:
    """False if it was no longer live."""
    revoked = tokens.revoke(tx, token.id)
    if revoked:
        audit.record(tx, "token.revoked", actor, token=token.id, type=token.kind, subject=token.subject)
    return revoked


def find(tx: Transaction, text: str) -> Token | None:
    return tokens.with_hash(tx, _hash(text))


async def authenticate(app: App, text: str, *kinds: TokenKind) -> Token:
    """The live token of one of these kinds, for a person or agent that is still in the config."""
    hash_ = _hash(text)
    known = app.known_tokens  # a revocation during the look-up replaces this, and so forgets our answer
    token = known.get(hash_) or await app.db.read_on_loop(lambda tx: tokens.with_hash(tx, hash_))
    if token is None or token.revoked_at or (token.expires_at and token.expires_at <= app.clock.now()):
        raise ClientError("authentication", "invalid_token", "The token is unknown, expired or revoked.")
    known[hash_] = token
    subjects = app.config.agents if token.kind in ("agent", "provisioner") else app.config.people
    if token.kind != "pairing" and token.subject not in subjects:
        raise ClientError("authentication", "invalid_token", f"{token.subject} is no longer in the config.")
    if token.person and token.person not in app.config.people:
        raise ClientError("authentication", "invalid_token", f"{token.person} is no longer in the config.")
    if token.kind not in kinds:
        raise ClientError("authorization", "wrong_token", f"This takes a token of kind {' or '.join(kinds)}.")
    return token


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
