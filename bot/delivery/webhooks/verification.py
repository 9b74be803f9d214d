"""Has a receiver prove that it holds the signing secret, before an instance's webhooks go to it."""

import uuid
from contextlib import suppress

import aiohttp
import msgspec

from bot.app import App
from bot.clock import timestamp
from bot.delivery.webhooks.http import Barred, Destination, NotReached, Poster
from bot.errors import invalid
from bot.instances.registry import Delivery

MAX_ANSWER_LENGTH = 512


class _Echo(msgspec.Struct):
    challenge: str


async def verify(app: App, instance_id: str, delivery: Delivery) -> None:
    if delivery.type != "webhook":
        raise invalid('`delivery.type` must be "webhook".', "unsupported_delivery_type")
    message = {
        "id": str(uuid.uuid4()),
        "type": "webhook.verification",
        "registration_id": delivery.registration_id,
        "instance_id": instance_id,
        "created_at": timestamp(app.clock.now()),
        "challenge": str(uuid.uuid4()),
    }
    to = Destination(delivery.url, delivery.signing_secret, app.config.allow_webhooks)
    poster = Poster()
    try:
        async with poster.post(to, message["id"], msgspec.json.encode(message)) as response:
            if response.status == 200 and await _echo(response) == message["challenge"]:
                return
            problem = f'The receiver answered {response.status}, but not 200 with {{"challenge": ...}}.'
    except Barred as error:
        raise invalid(str(error), "invalid_webhook_url") from None
    except NotReached as error:
        problem = str(error)
    finally:
        await poster.close()
    raise invalid(f"{problem} Nothing was saved.", "webhook_verification_failed")


async def _echo(response: aiohttp.ClientResponse) -> str | None:
    answer = b""
    while chunk := await response.content.read(MAX_ANSWER_LENGTH - len(answer)):
        answer += chunk
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(answer, type=_Echo).challenge
    return None
