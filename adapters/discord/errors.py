"""Discord's failures, in terms of what to do next."""

from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
import discord

from adapters.interface import DeliveryError

UNKNOWN_CHANNEL = 10003
UNKNOWN_MESSAGE = 10008
THREAD_ARCHIVED = 50083
AUTHENTICATION_FAILED = 4004
ADVICE = {
    UNKNOWN_CHANNEL: "Check the channel's id.",
    10013: "Check the id: it is neither a channel's nor a person's.",
    50033: "Check the id: it is neither a channel's nor a person's.",
    50001: "Add the bot to the server and let it view the channel.",
    50007: "The person must share a server with the bot and allow its direct messages.",
    50013: "Let the bot send messages and attach files there.",
    160005: "Unlock the thread.",
}


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except discord.RateLimited as error:
        wait = error.retry_after
        raise DeliveryError(f"Discord asks us to wait {wait:g} s (429).", retry_after=wait) from None
    except discord.HTTPException as error:
        raise _explain(error) from None
    except discord.ConnectionClosed as error:
        if error.code == AUTHENTICATION_FAILED:
            raise _bad_token() from None
        raise DeliveryError(f"Discord closed the connection ({error.code}).") from None
    except (OSError, aiohttp.ClientError) as error:
        cause = error if type(error) is ConnectionError else type(error).__name__  # only ours is safe to show
        raise DeliveryError(f"Could not reach Discord ({cause}). Check the network.") from None
    except (discord.DiscordException, LookupError, TypeError, ValueError, AttributeError):
        raise DeliveryError("The answer did not look like Discord's. Check the API address.") from None


def _explain(error: discord.HTTPException) -> DeliveryError:
    if error.status == 401:
        return _bad_token()
    if not 400 <= error.status < 500:
        return DeliveryError(f"Discord failed ({error.status}).")
    advice = ADVICE.get(error.code, "")
    return DeliveryError(
        f"Discord refused ({error.status}): {error.text or 'no reason given'}. {advice}".strip(),
        permanent=True,
        gone=error.code == UNKNOWN_MESSAGE,
    )


def _bad_token() -> DeliveryError:
    return DeliveryError(
        "Discord does not accept the bot token. Reset it in the developer portal and run: "
        "nodgate vault set DISCORD_BOT_TOKEN",
        permanent=True,
    )
