"""Takes one bot's messages to their chats, and tries again until they arrive."""

import asyncio
import logging
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import replace

from adapters.events import Place
from adapters.interface import Action, Adapter, DeliveryError
from bot.app import SERVER
from bot.chat import follow_ups, moves
from bot.chat.bot import Bot
from bot.chat.compose import compose
from bot.config.model import DAY
from bot.delivery import retries
from bot.delivery.chat import backlog
from bot.delivery.chat.next_send import choose
from bot.delivery.chat.rate_limiter import Hits, RateLimiter
from bot.presentation.post import Post
from bot.requests import outbox
from storage import audit, messages
from storage.engine.transaction import Transaction
from storage.errors import Unavailable
from storage.models import NO_FILE, Message

log = logging.getLogger(__name__)

SEND_TIME = 60
LEASE = SEND_TIME + 10
STEP_ASIDE_EVERY = 16  # attempts, in case it is one message that the platform fails on
POLL_INTERVAL = 0.05  # between looks at a chat that is held back, however many cards pour in


class ChatSender:
    def __init__(self, bot: Bot, adapter: Adapter, on_duty: Callable[[], bool]) -> None:
        self._bot = bot
        self._app = bot.app
        self._adapter = adapter
        self._on_duty = on_duty
        self._recent_cards: defaultdict[str, deque[Message]] = defaultdict(lambda: deque(maxlen=100))
        self._failures: Counter[str] = Counter()  # in a row, by chat

    async def step(self, chat: str) -> float | None:
        """Makes one call to the platform, if one can be made. Says when to come again."""
        db = self._app.db
        queue = messages.ChatQueue(self._bot.platform.name, self._bot.scopes, chat)
        pace = RateLimiter(self._bot, chat)
        recent = list(self._recent_cards.get(chat, ()))
        found = await db.read(lambda tx: choose(tx, queue, pace, recent))
        if found.message:
            with self._bot.posting(chat):
                return await self._deliver(found.message, queue, pace)
        line_at = None
        if await db.read(lambda tx: backlog.exists(tx, self._bot, queue)):
            line_at = await db.write(lambda tx: backlog.update(tx, self._bot, queue, found))
            await asyncio.sleep(POLL_INTERVAL)
        return min(filter(None, [found.again_at, line_at]), default=None)

    async def _deliver(self, message: Message, queue: messages.ChatQueue, pace: RateLimiter) -> float | None:
        app, now = self._app, self._app.clock.now()
        if message.message_id and not self._bot.platform.capabilities.edits:
            await app.db.write(lambda tx: follow_ups.instead_of_edit(tx, message.key))
            return now
        hits: Hits = []
        uploads = False
        try:
            post = await app.db.read(lambda tx: compose(tx, app, message))
            if post is None or (message.message_id and message.bot != self._bot.id):
                return await app.db.write(lambda tx: _put_off(tx, message, None))
            channel = app.config.channels.get(message.channel or "")
            morning = channel.quiet_until(now) if channel and not message.message_id else None
            if morning and morning < post.keeps_until:
                return await app.db.write(lambda tx: _put_off(tx, message, morning))
            if morning:
                post = replace(post, card=replace(post.card, silent=True))

            uploads = 0 <= message.uploaded < len(post.files)
            action: Action = "edit" if message.message_id else "upload" if uploads else "send"
            parts = self._bot.platform.parts(post.card) if action == "send" else 1
            claim = await app.db.write(
                lambda tx: _claim(tx, message, pace, action, parts) if self._on_duty() else None
            )
            if claim is None or isinstance(claim, float):
                return claim
            if not self._on_duty():  # the commit may have taken any time
                return None
            hits = claim
            async with asyncio.timeout(SEND_TIME):
                message_id = await self._act(action, message, post)
        except Unavailable:
            raise
        except Exception as cause:
            error = cause if isinstance(cause, DeliveryError) else _unexpected(cause)
            await app.db.write_retrying(
                lambda tx: self._failed(tx, message, queue, pace, hits, error, uploads)
            )
            self._failures[queue.chat] += not error.permanent and error.retry_after is None
            return now
        await app.db.write_retrying(lambda tx: self._arrived(tx, message, pace, hits, action, message_id))
        if message_id and message.kind == "card":
            self._recent_cards[queue.chat].append(message)
        if self._failures.pop(queue.chat, 0) > 1:  # an outage is over
            await app.db.write(lambda tx: messages.retry_now(tx, queue))
        return now

    async def _act(self, action: Action, message: Message, post: Post) -> str | None:
        place = Place(message.chat, message.topic)
        if message.message_id:
            await self._adapter.edit(place, message.message_id, post.card)
        elif action == "upload":
            await self._adapter.upload(place, post.files[message.uploaded], silent=True)
        else:
            return await self._adapter.send(place, post.card)
        return None

    def _arrived(
        self,
        tx: Transaction,
        sent: Message,
        pace: RateLimiter,
        hits: Hits,
        action: Action,
        message_id: str | None,
    ) -> None:
        pace.done(tx, hits)
        now = messages.get(tx, sent.key)
        if now and (now.platform, now.chat, now.topic) != (sent.platform, sent.chat, sent.topic):
            messages.change(tx, now, leased=False, due_at=tx.now)  # readdressed meanwhile: start again
            return
        if message_id:
            outbox.record_copy(tx, sent.key, self._bot.id, message_id, stale=False)
            if sent.kind == "card":
                audit.record(tx, "card.sent", SERVER, sent.request, channel=sent.channel, via=sent.platform)
        if message := messages.get(tx, sent.key):
            more = message.due_at is not None if action == "upload" else message.version != sent.version
            done = {"leased": False, "attempts": 0, "error": None, "due_at": tx.now if more else None}
            messages.change(tx, message, uploaded=sent.uploaded + (action == "upload"), **done)

    def _failed(
        self,
        tx: Transaction,
        message: Message,
        queue: messages.ChatQueue,
        pace: RateLimiter,
        hits: Hits,
        error: DeliveryError,
        uploading: bool,
    ) -> None:
        pace.done(tx, hits)
        if (latest := messages.get(tx, message.key)) and latest.due_at is None:  # withdrawn meanwhile
            return messages.change(tx, latest, leased=False)
        if error.moved_to:
            return moves.record(tx, self._bot, message.chat, error.moved_to)
        if error.gone and message.message_id:
            # A pending card is posted again. Nothing else is.
            due_at = tx.now if message.kind == "card" else None
            return messages.change(tx, message, leased=False, message_id=None, uploaded=0, due_at=due_at)
        if error.retry_after is not None:
            pace.hold(tx, error.retry_after)
            return messages.change(tx, message, leased=False, due_at=tx.now)

        problem, attempts = self._app.masker.text(str(error))[:500], message.attempts + 1
        if problem != message.error:
            log.warning("Could not deliver to %s %s: %s", message.platform, message.chat, problem)
            if message.kind == "card":
                audit.record(
                    tx, "card.failed", SERVER, message.request, channel=message.channel, error=problem
                )
        if message.kind == "card" and uploading and error.permanent:
            return messages.change(tx, message, leased=False, uploaded=NO_FILE, error=problem, due_at=tx.now)
        if message.uploaded == NO_FILE and not message.message_id:  # so it is not just files that fail
            messages.change(tx, message, uploaded=0)
        # An unsent card is tried for as long as its request waits. The rest loses its worth in time.
        waits = message.kind == "card" and message.message_id is None
        hopeless = attempts > len(retries.CHAT_REFUSED) if error.permanent else attempts * 60 > DAY
        wait = retries.delay(retries.CHAT_REFUSED if error.permanent else retries.CHAT, attempts)
        if self._failures[queue.chat] and not error.permanent and attempts <= retries.QUICK_TRIES:
            # The platform is down. The chat waits instead of the message, so the most urgent one stays first.
            pace.hold(tx, retries.QUICK)
            if attempts % STEP_ASIDE_EVERY:
                wait = 0
        due_at = None if hopeless and not waits else tx.now + wait
        return messages.change(tx, message, leased=False, attempts=attempts, error=problem, due_at=due_at)


def _claim(tx: Transaction, seen: Message, pace: RateLimiter, action: Action, parts: int) -> Hits | float:
    """Leases a message and counts it against the rates, or says when to look again."""
    message = messages.get(tx, seen.key)
    if message is None or (message.version, message.due_at) != (seen.version, seen.due_at):
        return tx.now
    if wait := pace.wait(tx, action, message.channel):
        return tx.now + wait
    messages.change(tx, message, leased=True, due_at=tx.now + LEASE)
    return pace.take(tx, action, message.channel, parts)


def _put_off(tx: Transaction, seen: Message, until: float | None) -> float:
    message = messages.get(tx, seen.key)
    if message and (message.version, message.due_at) == (seen.version, seen.due_at):
        messages.change(tx, message, leased=False, due_at=until)
    return tx.now


def _unexpected(cause: Exception) -> DeliveryError:
    if isinstance(cause, TimeoutError):
        return DeliveryError("The platform did not answer.")
    log.error("A message could not be worded or sent.", exc_info=cause)
    return DeliveryError(f"nodgate failed with {type(cause).__name__}. Its log has more.", permanent=True)
