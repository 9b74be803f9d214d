"""Sends the queued webhooks, and tries again until each is accepted."""

import asyncio
import logging
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple

import aiohttp

from bot.access import vault_entries
from bot.app import SERVER, App
from bot.config.model import DAY
from bot.delivery import retries
from bot.delivery.webhooks.events import Event, event_for, is_for_instance
from bot.delivery.webhooks.http import ATTEMPT_TIME, NotReached, Poster, host_of
from bot.delivery.workers import Workers, finish
from bot.requests.agent_actions import mark_told
from storage import audit, requests, webhooks
from storage.engine.transaction import Transaction
from storage.errors import Unavailable
from storage.models import Webhook

log = logging.getLogger(__name__)

LEASE = 2 * ATTEMPT_TIME
BATCH_SIZE = 16  # for each receiver


class Failure(NamedTuple):
    problem: str
    retry_after: float = 0
    final: bool = False


class WebhookSender:
    def __init__(self, app: App) -> None:
        self._app = app
        self._receivers = Workers(app.clock, self._step)
        self._attempts: dict[str, dict[str, asyncio.Task[None]]] = {}  # by target and webhook id
        self._poster = Poster()

    async def run(self) -> None:
        signals = self._app.db.signals
        try:
            with signals.watch("webhooks", lambda target: self._receivers.wake(target) if target else None):
                await signals.follow(["webhooks", "secrets"], self._wake_all, keyed=False)
        finally:
            await self._receivers.stop()
            await finish({task for tasks in self._attempts.values() for task in tasks.values()})
            await self._poster.close()

    async def _wake_all(self) -> None:
        for target in await self._app.db.read(webhooks.queued_targets):
            self._receivers.wake(target)

    async def _step(self, target: str) -> float | None:
        app, under_way = self._app, set(self._attempts.get(target, ()))
        room = BATCH_SIZE - len(under_way)
        if app.vault.problem or room <= 0:
            return None  # unlocking wakes it, and so does the end of an attempt
        first = await app.db.read_on_loop(lambda tx: webhooks.first_queued(tx, target, BATCH_SIZE))
        waiting, now = [it for it in first if it.id not in under_way], app.clock.now() + 0.001
        due = [it for it in waiting if it.due_at and it.due_at <= now][:room]
        if not due:
            return waiting[0].due_at if waiting else None

        def take(tx: Transaction) -> list[tuple[Webhook, Event | None]]:
            # Only replicas need a lease. SQLite's one server sends without waiting for a second commit.
            taken = due if app.db.is_sqlite else webhooks.lease(tx, target, room, LEASE)
            return [(it, event_for(tx, app, it)) for it in taken if it.id not in under_way]

        for webhook, event in await (app.db.read_on_loop(take) if app.db.is_sqlite else app.db.write(take)):
            task = asyncio.create_task(self._attempt(webhook, event))
            self._attempts.setdefault(target, {})[webhook.id] = task
        return now + LEASE if len(due) == len(waiting) else now

    async def _attempt(self, webhook: Webhook, event: Event | None) -> None:
        try:
            gone = Failure("Its receiver has been removed.", final=is_for_instance(webhook))
            failure = await self._send(webhook, event) if event else gone
            await self._app.db.write_retrying(lambda tx: self._settle(tx, webhook, failure))
        except Exception as error:
            log.error("A webhook is held up: %s", error, exc_info=not isinstance(error, Unavailable))
            await self._app.clock.wait(self._app.clock.now() + LEASE)  # it is still due
        finally:
            del self._attempts[webhook.target][webhook.id]
            if not self._attempts[webhook.target]:
                del self._attempts[webhook.target]
            self._receivers.wake(webhook.target)

    async def _send(self, webhook: Webhook, event: Event) -> Failure | None:
        app = self._app
        secret = event.to.secret or await app.db.write(
            lambda tx: vault_entries.signing_secret(tx, app, webhook.target, SERVER)
        )
        try:
            async with self._poster.post(
                event.to._replace(secret=secret), webhook.id, event.body
            ) as response:
                return _failure(webhook, response)
        except NotReached as error:
            return Failure(str(error))

    def _settle(self, tx: Transaction, webhook: Webhook, failure: Failure | None) -> None:
        attempts = webhook.attempts + 1
        facts = {"webhook": webhook.id, "target": webhook.target, "attempt": attempts}
        if failure is None:
            webhooks.change(tx, webhook, attempts=attempts, due_at=None, delivered_at=tx.now, error=None)
            audit.record(tx, "webhook.delivered", SERVER, webhook.request, **facts)
            if request := requests.get(tx, webhook.request):
                mark_told(tx, request)
            return
        wait = max(retries.delay(retries.WEBHOOK, attempts), failure.retry_after)
        due_at = (
            None if failure.final or tx.now >= webhook.give_up_at else min(tx.now + wait, webhook.give_up_at)
        )
        webhooks.change(tx, webhook, attempts=attempts, due_at=due_at, error=failure.problem)
        audit.record(tx, "webhook.failed", SERVER, webhook.request, **facts, error=failure.problem)
        if failure.problem != webhook.error:
            log.warning("The webhook to %s failed: %s", webhook.target, failure.problem)


def _failure(webhook: Webhook, response: aiohttp.ClientResponse) -> Failure | None:
    if 200 <= response.status < 300:
        return None
    hint = " Redirects are not followed." if 300 <= response.status < 400 else ""
    return Failure(
        f"{host_of(str(response.url))} answered {response.status}.{hint}",
        min(_seconds(response.headers.get("retry-after", "")), DAY),
        final=response.status == 410 and not is_for_instance(webhook),  # an instance's may yet be replaced
    )


def _seconds(retry_after: str) -> float:
    with suppress(ValueError, OverflowError):
        if retry_after.isdecimal():
            return float(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0
