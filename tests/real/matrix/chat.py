"""People in a real Synapse, with what every fake messenger offers a test.

Bots reach it through a relay, which notes what they post and read, and can inject faults.
"""

import asyncio
import json
import re
import secrets
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import unquote

import aiohttp
from aiohttp import web
from yarl import URL

from tests.fakes.chat import Bot, Post, eventually
from tests.fakes.loopback import LoopbackChat

LINKED = re.compile(r"\w+://\S+|[\w-]+\.(?:com|org)\b|@room")  # by a client, outside code
SEND = re.compile(r"/rooms/([^/]+)/send/m\.room\.message/")
LEGEND = re.compile(r"(\S+) (.*)")


@dataclass(eq=False)
class MatrixBot(Bot):
    polls: set = field(default_factory=set)  # the transports of its open long polls
    given: str = ""  # all that it has been told since its last poll began
    confirmed: str = ""  # all that it has been told, and has polled on from
    cursor: str | None = None


class Shown(HTMLParser):
    """A formatted body as a client shows it."""

    def __init__(self, html):
        super().__init__()
        self.text, self.live, self._open = "", [], []
        self.feed(html)
        self.close()
        assert not self._open, html

    def handle_starttag(self, tag, attributes):
        assert tag in ("a", "br", "code", "em", "pre", "strong"), tag
        if tag == "br" or (tag == "pre" and self.text and not self.text.endswith("\n")):
            self.text += "\n"
        if tag != "br":
            self._open.append(tag)
        self.live += [value for name, value in attributes if name == "href"]

    def handle_endtag(self, tag):
        assert self._open.pop() == tag
        self.text += "\n" * (tag == "pre")

    def handle_data(self, data):
        self.text += data
        self.live += [] if self._open[-1:] in (["code"], ["a"]) else LINKED.findall(data)


class MatrixChat(LoopbackChat):
    name = "matrix"

    def __init__(self, synapse, **options):
        super().__init__(**options)
        self.synapse, self.users, self.groups = synapse, synapse.users, synapse.groups
        self.private = {}  # room by bot and person
        self._reactions = {}
        self._cut = set()

    async def __aenter__(self):
        self._http = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))
        return await super().__aenter__()

    async def __aexit__(self, *error):
        await super().__aexit__(*error)
        await self._http.close()

    def add_bot(self, limited=False):
        user = self.synapse.register(f"bot{secrets.token_hex(4)}", limited=limited)
        self.bots.append(MatrixBot(user, user, {"MATRIX_ACCESS_TOKEN": self.synapse.tokens[user]}))
        for room in self.groups:
            self.synapse.join(user, room)
        return self.bots[-1]

    def listening(self, bot):
        return bool(bot.polls)

    # What people do

    def react(self, user, post, key, to=None):
        """Does not wait for the bot. A person must take a reaction back to make it again."""
        room, event = post.id.split()
        if earlier := self._reactions.get((user, post, key)):
            self.redact(user, room, earlier)
        relation = {"rel_type": "m.annotation", "event_id": to or event, "key": key}
        self._reactions[user, post, key] = self.synapse.send(
            user, room, "m.reaction", {"m.relates_to": relation}
        )
        return self._reactions[user, post, key]

    def redact(self, user, room, event):
        self.synapse.call(user, "PUT", "rooms", room, "redact", event, secrets.token_hex(8), body={})

    async def tap(self, user, post, words=None, *, data=None, bot=None):
        keys = {it: key for key, it in post.raw["org.nodgate.offer"]["reactions"].items()}
        await self.read_by(post.bot, self.react(user, post, keys[data or post.button(words)]))

    async def give_reason(self, user, post, text, words="Deny with reason"):
        before = len(self.posts)
        await self.tap(user, post, words)
        prompts = await eventually(
            lambda: [it for it in self.posts[before:] if not it.buttons and not it.file]
        )
        await self.say(user, post.chat, text, reply_to=prompts[0])

    async def say(self, user, chat, text, *, bot=None, reply_to=None, topic=None):
        bot = bot or (reply_to.bot if reply_to else self.bots[0])
        content = {"msgtype": "m.text", "body": re.sub("^/", "!", text)}
        if reply_to:
            content["m.relates_to"] = {"m.in_reply_to": {"event_id": reply_to.id.split()[1]}}
        if chat == user and (bot, user) not in self.private:
            self.private[bot, user] = self.synapse.create_room(user, is_direct=True, invite=[bot.id])
            await self.joined(bot, self.private[bot, user])
        room = self.private[bot, user] if chat == user else chat
        await self.read_by(bot, self.synapse.send(user, room, "m.room.message", content))

    async def joined(self, bot, room):
        await eventually(lambda: f'"join":{{"{room}"' in bot.confirmed)

    async def read_by(self, bot, event):
        await eventually(lambda: event in bot.confirmed, 60)

    async def disconnect(self):
        for bot in self.bots:
            for transport in bot.polls:
                transport.abort()
            bot.polls.clear()

    def revoke(self, bot):
        self.synapse.call(bot.id, "POST", "logout", body={})

    def delete(self, post):
        self.posts.remove(post)
        self.redact(post.bot.id, *post.id.split())

    # The relay

    def routes(self):
        return [web.route("*", "/{path:.*}", self._relay)]

    def refusal(self, fault):
        kind, body = {
            "429": (web.HTTPTooManyRequests, f'"M_LIMIT_EXCEEDED", "retry_after_ms": {fault.seconds * 1000}'),
            "500": (web.HTTPInternalServerError, '"M_UNKNOWN"'),
            "forbidden": (web.HTTPForbidden, '"M_FORBIDDEN"'),
        }[fault.kind]
        return kind(text=f'{{"errcode": {body}}}', content_type="application/json")

    def hang_up(self, request):
        self._cut.add(request.path)
        super().hang_up(request)

    async def _relay(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        bot = next((bot for bot in self.bots if token in bot.secrets.values()), None)
        if "access_token" in request.query:
            self.violations.append("a token in an address")
        if sending := SEND.search(request.path):
            if request.path in self._cut:  # aiohttp repeats a PUT once, and the fault must outlast that
                self.hang_up(request)
            room = unquote(sending[1])
            chat = next((user for (_, user), it in self.private.items() if it == room), room)
            fault = self.fault_for(bot, chat)
            if fault and fault.kind == "lose_reply":
                await self._pass_on(request, bot, chat, room)
            await self.spoil(request, bot, chat, lambda: None)
            return await self._pass_on(request, bot, chat, room)
        if bot and request.path.endswith("/sync"):
            return await self._poll(request, bot)
        answer = await self._forward(request)
        if answer.status == 200 and request.path.endswith("/messages"):
            bot.given += answer.text
        if answer.status == 200 and request.path.endswith("/createRoom"):
            [user] = (await request.json())["invite"]
            self.private[bot, user] = json.loads(answer.text)["room_id"]
            self.synapse.join(user, self.private[bot, user])
        return answer

    async def _poll(self, request, bot):
        if request.query.get("since") == bot.cursor:
            bot.confirmed += bot.given
        bot.given, transport = "", request.transport
        if request.query["timeout"] != "0":
            bot.polls.add(transport)
        try:
            answer = await self._forward(request)
        finally:
            bot.polls.discard(transport)
        bot.given, bot.cursor = answer.text, json.loads(answer.text).get("next_batch")
        return answer

    async def _pass_on(self, request, bot, chat, room):
        await request.read()
        return await asyncio.shield(self._post(request, bot, chat, room))  # a killed bot's post still arrives

    async def _post(self, request, bot, chat, room):
        answer = await self._forward(request)
        if answer.status != 200:
            self.throttled += answer.status == 429
            return answer
        event = json.loads(answer.text)["event_id"]
        content = self.synapse.call(bot.id, "GET", "rooms", room, "event", event)["content"]
        if "m.new_content" in content:
            [post] = [it for it in self.posts if it.id.endswith(content["m.relates_to"]["event_id"])]
            post.edits, post.edit_id = post.edits + 1, event
            self._show(post, content["m.new_content"])
            return answer
        post = Post(
            bot, chat, None, f"{room} {event}", content["body"], silent=content["msgtype"] == "m.notice"
        )
        if "url" in content:
            media = content["url"].removeprefix("mxc://")
            post.file = self.synapse.request(bot.id, "GET", f"/_matrix/client/v1/media/download/{media}")
        else:
            self._show(post, content)
        self.posts.append(post)
        return answer

    def _show(self, post, content):
        """The legend under a card becomes its buttons."""
        shown, offered = Shown(content["formatted_body"]), content["org.nodgate.offer"]["reactions"]
        text, _, last = shown.text.rpartition("\n\n")
        legend = [LEGEND.fullmatch(row) for row in last.split("\n")]
        if not all(row and row[1] in offered for row in legend):
            text, legend = shown.text, []
        post.buttons = {row[0] if row[1] in "✅❌💬📨↩️" else row[2]: offered[row[1]] for row in legend}
        post.text, post.live, post.raw = text, shown.live, content

    async def _forward(self, request):
        headers = {key: request.headers[key] for key in ("Authorization", "Content-Type")}
        address = URL(self.synapse.url + request.raw_path, encoded=True)
        async with self._http.request(
            request.method, address, data=await request.read(), headers=headers
        ) as got:
            return web.Response(status=got.status, text=await got.text(), content_type=got.content_type)
