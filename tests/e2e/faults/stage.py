"""The servers under test, and the messengers and the receiver around them."""

import asyncio
import base64
import os
import re
import secrets
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

from aiohttp import web
from standardwebhooks import Webhook, WebhookVerificationError

from tests.e2e.faults.evidence import Hook
from tests.e2e.faults.stepping_clock import SteppingClock
from tests.fakes.receiver import Receiver
from tests.fakes.relay import Relay
from tests.fakes.slack import FakeSlack
from tests.fakes.telegram import FakeTelegram
from tests.harness import PEOPLE, Nodgate
from tests.postgres import Postgres

CHAT_AGENTS = ("chat1", "chat2", "chat3")  # each has bots of its own, since a chat takes a post a second
QUORUMS = {"deployer": 1, "pair": 2, **dict.fromkeys(CHAT_AGENTS, 1)}
GREEDY = "greedy"
APPROVERS = ("ana", "ben")


class CarefulReceiver(Receiver):
    """Checks each delivery as it comes, and keeps only what the checks need."""

    def __init__(self, secret, leaks):
        super().__init__()
        self.hooks = defaultdict(list)  # by request id
        self.healed = asyncio.Event()
        self._verifier = Webhook(secret)
        self._leaks = leaks

    async def receive(self, request):
        status, body = self.status, await request.text()
        self.arrival.set()
        self._leaks("a webhook", body)
        try:
            event = self._verifier.verify(body, dict(request.headers))
        except WebhookVerificationError:
            self.hooks[None].append(Hook(request.headers.get("webhook-id"), None, False, signed=False))
            return web.Response(status=401)
        hook = Hook(request.headers["webhook-id"], event["data"]["status"], status == 200)
        self.hooks[event["request_id"]].append(hook)
        if status == "stall":
            await self.healed.wait()
        if status in ("stall", "drop"):
            request.transport.abort()
            return web.Response()
        return web.Response(status=status, headers={"Retry-After": "1"})


class Stage:
    def __init__(self, folder):
        self.folder = folder
        self.password = f"ghp_{secrets.token_hex(18)}"  # some calls carry it
        self.signing_secret = "whsec_" + base64.b64encode(os.urandom(32)).decode()
        self.secrets = [self.password, self.signing_secret]
        self.leaks = set()
        self.mishaps = []  # what no fault excuses: a 500, or a server that ends by itself
        self.counts = Counter()
        self.memory = []  # the largest server's resident MiB, once a second
        self.servers = []
        self.chats = []
        self.postgres = self.relay = None
        self.clock = SteppingClock(folder)

    @asynccontextmanager
    async def set_up(self, database):
        async with AsyncExitStack() as stack:
            enter = stack.enter_async_context
            self.chats = [await enter(FakeTelegram()), await enter(FakeSlack())]
            self.receiver = await enter(CarefulReceiver(self.signing_secret, self.look_for_leaks))
            url = None
            if database == "postgresql":
                self.postgres = stack.enter_context(Postgres())
                self.relay = stack.enter_context(Relay(self.postgres.new_database()))
                url = self.relay.url
            for _ in range(2 if url else 1):
                self.servers.append(await enter(Nodgate(self.folder, database_url=url)))
                self.servers[-1].chats = {chat.name: chat for chat in self.chats}
                self.servers[-1].program, self.servers[-1].extra_env = self.clock.program, self.clock.env
            self._fill_the_home(self.servers[0])
            await asyncio.gather(*map(self.launch, self.servers))
            stack.callback(asyncio.create_task(self._watch_memory()).cancel)
            yield self

    async def launch(self, server):
        self.counts["starts"] += 1
        server.log = self.folder / f"serve-{self.counts['starts']:03}.log"
        await server.launch()

    def look_for_leaks(self, place, text):
        if any(secret in text for secret in self.secrets):
            self.leaks.add(place)

    def _fill_the_home(self, home):
        common = {"approvers": list(APPROVERS), "channels": [], "webhook": self.receiver.url}
        agents = {name: common | {"channels": ["telegram", "slack-group"]} for name in CHAT_AGENTS}
        agents |= {GREEDY: common, "deployer": common, "pair": common | {"quorum": {"medium": 2, "high": 2}}}
        home.configure(agents=agents, defaults={"rules": [{"tool": "drop_*", "deny": True}]})
        home.store({"WEBHOOK_SECRET": self.signing_secret})
        for agent in CHAT_AGENTS:
            for chat in self.chats:
                bot = chat.add_bot()
                home.store(bot.secrets, agent)
                self.secrets += bot.secrets.values()
        self.tokens = {name: home.token(name) for name in (*QUORUMS, GREEDY, *PEOPLE)}
        self.secrets += self.tokens.values()

    async def _watch_memory(self):
        while True:
            sizes = []
            for server in self.servers:
                with suppress(AttributeError, OSError, TypeError):  # it is being killed
                    status = Path(f"/proc/{server.process.pid}/status").read_text()
                    sizes.append(int(re.search(r"VmRSS:\s*(\d+)", status)[1]) // 1024)
            if sizes:
                self.memory.append(max(sizes))
            await asyncio.sleep(1)
