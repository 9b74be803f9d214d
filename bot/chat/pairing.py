"""Answers a pairing code. It is claimed, then the config is written, and only then is the code spent."""

import asyncio
import logging
import re
from contextlib import suppress

from adapters.events import IncomingMessage, Toast
from bot.access import tokens
from bot.app import App
from bot.chat.bot import Bot
from bot.config import changes
from bot.config.errors import ConfigError
from bot.errors import ClientError
from bot.exact_json import storable
from bot.pairing import invitations, joining, test_card
from bot.pairing.invitations import Claim, Invitation, Offer
from bot.presentation.language import Gettext
from bot.presentation.text import display_name
from storage import audit, rate_limits
from storage.engine.transaction import Transaction
from storage.models import Token

log = logging.getLogger(__name__)

CODE = re.compile(rf"(?i:/start)\s+(\S+)|(`?{tokens.PREFIXES['pairing']}\S+)")
# Anyone can write to a bot, so past these a failed try gets no answer and is not recorded.
FAILURES_IN_A_CHAT = [(3, 600)]
FAILURES_FOR_A_BOT = [(20, 600)]
RELOAD_TIME = 10


def code_in(text: str) -> str | None:
    found = CODE.fullmatch(text.strip())
    return (found[1] or found[2]).strip("`'\".") if found else None


async def heard(bot: Bot, message: IncomingMessage, code: str) -> Toast | None:
    app = bot.app
    claimed = await app.db.write(lambda tx: _claim(tx, bot, message, code))
    if not isinstance(claimed, tuple):
        return claimed
    token, offer, claim = claimed
    try:
        config = await asyncio.to_thread(
            changes.make, app.settings.config, lambda config: joining.missing(config, offer, claim)
        )
    except (ConfigError, ClientError) as error:
        problem = app.masker.text(str(error))
        log.warning("Could not pair %s as %s %s: %s", offer.person, claim.platform, claim.account, problem)
        return await app.db.write(lambda tx: _not_saved(tx, bot, message, token, problem))
    await _in_force(app, config.revision)
    return await app.db.write(lambda tx: _finish(tx, bot, message, token, claim))


def _claim(
    tx: Transaction, bot: Bot, message: IncomingMessage, code: str
) -> tuple[Token, Offer, Claim] | Toast | None:
    _, sender, place = bot.language(message.place), message.sender, message.place
    # One answer for a code that is wrong, late, spent or someone else's.
    useless = _("That code does not work. Ask for a new one.")
    token = invitations.live_token(tx, code)
    if token is None:
        return _fail(tx, bot, message, "bad_code", useless)
    invitation = invitations.get(tx, token)
    offer, first = invitation.offer, invitation.claim
    if first and (first.platform, first.account) != (bot.platform.name, sender and sender.id):
        return _fail(tx, bot, message, "bad_code", useless)
    if sender is None or not re.fullmatch(bot.platform.user_id, sender.id):
        why = "The code came from someone anonymous or from outside. Send it under your own name."
        return _refuse(tx, bot, message, token, ClientError("authorization", "anonymous", why))
    if bot.platform.name not in offer.platforms or offer.scope not in bot.scopes:
        why = "The code was sent to another bot than the one that it is for."
        return _refuse(tx, bot, message, token, ClientError("authorization", "wrong_bot", why))
    private = message.kind == "private"
    claim = Claim(bot.platform.name, sender.id, storable(sender.name), place.chat, place.topic, private)
    if refusal := joining.conflict(bot.app.config, offer, claim):
        return _refuse(tx, bot, message, token, refusal)
    invitations.save(tx, token, Invitation(offer, claim))
    return token, offer, claim


def _refuse(
    tx: Transaction, bot: Bot, message: IncomingMessage, token: Token, refusal: ClientError
) -> Toast | None:
    _, invitation = bot.language(message.place), invitations.get(tx, token)
    text, invitation.problem = _explain(_, refusal.code), str(refusal)
    seen_by_others = message.kind != "private" and not message.answerable and not invitation.claim
    if seen_by_others:
        text += " " + _("Others can read the code here, so it has been withdrawn.")
        invitation.problem += " Others could read the code there, so it has been withdrawn."
    if seen_by_others or refusal.code in ("has_account", "outdated"):
        tokens.revoke(tx, token, _actor(bot, message))
    invitations.save(tx, token, invitation)
    return _fail(tx, bot, message, refusal.code, text)


def _explain(_: Gettext, cause: str) -> str:
    return {
        "anonymous": _("Pairing needs to see who you are. Send the code under your own name."),
        "wrong_bot": _("That code is for another bot."),
        "account_taken": _("Your account is already paired with another person."),
        "has_account": _("That person already has another account here, and it was not replaced."),
        "outdated": _("That code does not work. Ask for a new one."),
    }[cause]


def _not_saved(
    tx: Transaction, bot: Bot, message: IncomingMessage, token: Token, problem: str
) -> Toast | None:
    _, invitation = bot.language(message.place), invitations.get(tx, token)
    invitation.problem = problem
    invitations.save(tx, token, invitation)
    text = _("nodgate could not save its config. Tell whoever runs it, then send the same code again.")
    return _fail(tx, bot, message, "not_saved", text)


def _fail(tx: Transaction, bot: Bot, message: IncomingMessage, cause: str, text: str) -> Toast | None:
    key = f"pairing:{bot.platform.name}:{bot.id}"
    limits = {f"{key}:{message.place.chat}": FAILURES_IN_A_CHAT, key: FAILURES_FOR_A_BOT}
    if any(rate_limits.wait(tx, *limit) for limit in limits.items()) or not bot.is_new(tx, message):
        return None
    for limit in limits.items():
        rate_limits.record(tx, *limit)
    audit.record(tx, "pairing.refused", _actor(bot, message), cause=cause, via=bot.platform.name)
    return bot.say(tx, message, text)


def _finish(tx: Transaction, bot: Bot, message: IncomingMessage, token: Token, claim: Claim) -> Toast | None:
    app, invitation = bot.app, invitations.get(tx, token)
    _, offer = bot.language(message.place), invitation.offer
    bot.is_new(tx, message)  # so that, if it comes again, it is not answered as a spent code
    if invitation.paired:
        return None
    tokens.revoke(tx, token, offer.person)
    facts = {"via": claim.platform, "account": claim.account, "chat": claim.chat, "topic": claim.topic}
    audit.record(tx, "person.paired", offer.person, None, **facts, approves_for=offer.approves_for)
    answer = bot.say(
        tx, message, _("Paired as {name}.").format(name=display_name(bot.app.config, offer.person))
    )
    number = _post_trial(tx, app, offer, claim, _) if offer.trial else None
    invitations.save(tx, token, Invitation(offer, claim, paired=True, trial=number))
    return answer


def _post_trial(tx: Transaction, app: App, offer: Offer, claim: Claim, _: Gettext) -> int | None:
    config = app.config
    if joining.conflict(config, offer, claim):
        return None
    channel = joining.channel_for(config, offer, claim)
    for name in offer.cards_of:
        agent = config.agents[name]
        if (
            channel
            and channel in agent.channels
            and app.membership.includes(config, agent.approvers, offer.person)
        ):
            question = _("This is a test, and nothing will run. Does Approve work?")
            return test_card.post(tx, app, name, channel, offer.person, question).number
    return None


async def _in_force(app: App, revision: str) -> None:
    """The server takes up our change as it does any other."""
    with suppress(TimeoutError):
        async with asyncio.timeout(RELOAD_TIME):
            while app.config.revision != revision:
                await asyncio.sleep(0.05)


def _actor(bot: Bot, message: IncomingMessage) -> str:
    return bot.person(message.sender) if message.sender else f"{bot.platform.name}:anonymous"
