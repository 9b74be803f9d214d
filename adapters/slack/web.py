"""Slack's Web API client, without the defaults that post twice, leak or reconnect for every call."""

import logging
from typing import Any

from aiohttp import ClientSession, ClientTimeout
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from adapters import network

TIMEOUT_SECONDS = 20

# For the libraries, whose debug lines hold whole messages and addresses that work as credentials.
SILENT = logging.Logger("silent", logging.CRITICAL + 1)


class WebClient(AsyncWebClient):
    def __init__(self, token: str, api_url: str | None, session: ClientSession) -> None:
        # The default retry handler posts again when a reply is lost.
        super().__init__(token, api_url or self.BASE_URL, session=session, logger=SILENT, retry_handlers=[])
        self.proxy = None  # the session has it; the library's own choice ignores NO_PROXY

    async def api_call(self, *args: Any, **options: Any) -> AsyncSlackResponse:
        try:
            return await super().api_call(*args, **options)
        except SlackApiError:
            raise
        except Exception as error:
            failure = network.unreachable("Slack", self.base_url, error)
        raise failure


def web_session(api_url: str | None) -> ClientSession:
    return network.open_session(api_url or WebClient.BASE_URL, timeout=ClientTimeout(total=TIMEOUT_SECONDS))
