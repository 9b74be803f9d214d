"""The REST side of the fake Discord."""

import asyncio
import json
import time
from dataclasses import dataclass, field
from itertools import count

from aiohttp import web

from tests.fakes.chat import Bot, Post
from tests.fakes.discord_text import Malformed, check_command, check_modal, read_message, require
from tests.fakes.loopback import LoopbackChat

EPHEMERAL, SILENT = 1 << 6, 1 << 12
COMMAND, BUTTON, FORM = 2, 3, 5
RESPONSES = {COMMAND: (4, 5, 9), BUTTON: (4, 5, 6, 9), FORM: (4, 5, 6)}


class Refused(Exception):
    def __init__(self, status, code, message, **more):
        self.status, self.body = status, {"message": message, "code": code, **more}


@dataclass(eq=False)
class DiscordBot(Bot):
    session: object = None  # on the gateway
    commands: dict = field(default_factory=dict)
    endpoint: str | None = None  # takes the interactions in the gateway's place
    members_intent: bool = True
    revoked: bool = False

    @property
    def user(self):
        return {"id": self.id, "username": self.name, "discriminator": "0", "avatar": None, "bot": True}


@dataclass(eq=False)
class Interaction:
    user: str
    type: int
    started: float = field(default_factory=time.monotonic)
    response: asyncio.Future = field(default_factory=asyncio.Future)
    thinking: bool = False


def person(user):
    return {"id": user, "username": f"user{user[-1]}", "discriminator": "0", "avatar": None}


class RestApi(LoopbackChat):
    users = tuple(str(100000000000000000 + number) for number in range(1, 6))
    groups = tuple(str(200000000000000000 + number) for number in range(1, 4))
    guild = "300000000000000001"

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.roles = {}  # id -> the users who have it
        self.archived = set()  # channels that are archived threads
        self.interactions = {}  # by token
        self._tokens = {}
        self._people = set(self.users)
        self._private = {}  # (bot, user) -> channel
        self._chats = {group: group for group in self.groups}  # by channel
        self._messages = {}
        self._ids = map(str, count(900000000000000001))

    def routes(self):
        table = {
            "GET /users/@me": lambda bot, body: bot.user,
            "GET /oauth2/applications/@me": self._application,
            "GET /gateway/bot": lambda bot, body: {"url": self.gateway_url, "shards": 1},
            "GET /channels/{channel}": self._channel,
            "PATCH /channels/{channel}": self._unarchive,
            "POST /channels/{channel}/typing": self._typing,
            "POST /users/@me/channels": self._open_private,
            "POST /channels/{channel}/messages": self._send,
            "PATCH /channels/{channel}/messages/{message}": self._edit,
            "PUT /applications/{application}/commands": self._set_commands,
            "GET /users/@me/guilds": lambda bot, body: [{"id": self.guild, "name": "Team"}],
            f"GET /guilds/{self.guild}/roles": lambda bot, body: [{"id": role} for role in self.roles],
            f"GET /guilds/{self.guild}/members": self._members,
            "POST /interactions/{number}/{token}/callback": self._respond,
            "POST /webhooks/{application}/{token}": self._follow_up,
            "DELETE /webhooks/{application}/{token}/messages/@original": self._stop_thinking,
        }
        return [web.route(*route.split(), self._handler(act)) for route, act in table.items()]

    def refusal(self, fault):
        if fault.kind == "429":
            return _too_many(fault.seconds)
        if fault.kind == "forbidden":
            return Refused(403, 50013, "Missing Permissions")
        return Refused(500, 0, "500: Internal Server Error")

    def _handler(self, act):
        async def handle(request):
            try:
                result = await self._call(request, act)
                return web.Response(status=204) if result is None else web.json_response(result)
            except Malformed as error:
                self.violations.append(f"{request.method} {request.path}: {error}")
                refused = Refused(400, 50035, f"Invalid Form Body: {error}")
            except Refused as error:
                refused = error
            return web.json_response(refused.body, status=refused.status)

        return handle

    async def _call(self, request, act):
        bot = self._tokens.get(request.headers.get("Authorization"))
        if "token" not in request.match_info and (not bot or bot.revoked):
            raise Refused(401, 0, "401: Unauthorized")
        require(request.headers.get("User-Agent", "").startswith("DiscordBot ("), "no bot user agent")
        if request.content_type == "multipart/form-data":
            form = await request.post()
            file = form["files[0]"]
            body = json.loads(form["payload_json"]) | {"file": (file.filename, file.file.read())}
        else:
            body = await request.json() if request.can_read_body else dict(request.query)
        self.calls.append((bot, f"{request.method} {request.path}", body))
        if act in (self._send, self._edit):
            chat = self._chat(request.match_info["channel"])
            return await self.spoil(request, bot, chat, lambda: act(bot, body, **request.match_info))
        return act(bot, body, **request.match_info)

    def _application(self, bot, body):
        return {"id": bot.id, "name": bot.name, "interactions_endpoint_url": bot.endpoint}

    def _chat(self, channel):
        if channel not in self._chats:
            raise Refused(404, 10003, "Unknown Channel")
        return self._chats[channel]

    def channel_of(self, bot, chat):
        if chat not in self.groups and (bot, chat) not in self._private:
            self._private[bot, chat] = channel = next(self._ids)
            self._chats[channel] = chat
        return self._private.get((bot, chat), chat)

    def _channel(self, bot, body, channel):
        return {"id": channel, "type": 0 if self._chat(channel) in self.groups else 1}

    def _unarchive(self, bot, body, channel):
        require(body == {"archived": False}, "any other change needs Manage Threads")
        self.archived.discard(channel)
        return {"id": channel, "type": 11}

    def _typing(self, bot, body, channel):
        if (fault := self.fault_for(bot, self._chat(channel))) and fault.kind == "forbidden":
            raise self.refusal(fault)

    def _open_private(self, bot, body):
        if body["recipient_id"] not in self._people:
            raise Refused(400, 50033, "Invalid Recipient(s)")
        return {"id": self.channel_of(bot, body["recipient_id"]), "type": 1}

    def _pace(self, bot, *route):
        if wait := self.wait_needed([(bot, 50, 1), ((bot, *route), 5, 5)]):
            raise _too_many(wait)

    def _send(self, bot, body, channel):
        if "file" in body:
            name, content = body.pop("file")
            if len(content) > 10 << 20:
                raise Refused(413, 40005, "Request entity too large")
            fields = {"text": name, "file": content, "raw": body}
        else:
            fields = read_message(body)
        self._pace(bot, channel, "send")
        silent = bool(body.get("flags", 0) & SILENT)
        post = Post(bot, self._chat(channel), None, next(self._ids), silent=silent, **fields)
        self.posts.append(post)
        self._messages[channel, post.id] = post
        return self.message_of(post)

    def _edit(self, bot, body, channel, message):
        if not (post := self._messages.get((channel, message))):
            raise Refused(404, 10008, "Unknown Message")
        if post.bot is not bot:
            raise Refused(403, 50005, "Cannot edit a message authored by another user")
        if channel in self.archived:
            raise Refused(400, 50083, "Thread is archived")
        kept = {key: post.raw[key] for key in ("content", "components", "flags") if key in post.raw}
        fields = read_message(kept | body)
        self._pace(bot, channel, "edit")
        vars(post).update(fields, edits=post.edits + 1)
        return self.message_of(post)

    def message_of(self, post):
        return {
            "id": post.id,
            "type": 0,
            "channel_id": self.channel_of(post.bot, post.chat),
            "author": post.bot.user,
            "content": post.raw.get("content", ""),
            "components": post.raw.get("components", []),
        }

    def _set_commands(self, bot, body, application):
        require(application == bot.id, "not this bot's application")
        for command in body:
            check_command(command)
        bot.commands = {command["name"]: command for command in body}
        return body

    def _members(self, bot, body):
        if not bot.members_intent:
            raise Refused(403, 50001, "Missing Access")
        require(0 < int(body["limit"]) <= 1000, "limit must be 1 to 1000")
        everyone = sorted(self._people.union(*self.roles.values()), key=int)
        page = [user for user in everyone if int(user) > int(body.get("after", 0))][: int(body["limit"])]
        return [{"user": person(u), "roles": [r for r in self.roles if u in self.roles[r]]} for u in page]

    def _respond(self, bot, body, number, token):
        interaction = self.interactions[token]
        if time.monotonic() - interaction.started > 3:
            raise Refused(404, 10062, "Unknown interaction")
        require(not interaction.response.done(), "interaction has already been acknowledged")
        require(body["type"] in RESPONSES[interaction.type], "wrong response for this interaction")
        if body["type"] == 4:
            self._whisper(interaction, body["data"])
        elif body["type"] == 5:
            require(body["data"]["flags"] & EPHEMERAL, "everyone would see the answer")
            interaction.thinking = True
        elif body["type"] == 9:
            check_modal(body["data"])
        interaction.response.set_result(body)

    def _follow_up(self, bot, body, application, token):
        if not self.interactions[token].response.done():
            raise Refused(404, 10015, "Unknown Webhook")
        self._whisper(self.interactions[token], body)

    def _stop_thinking(self, bot, body, application, token):
        require(self.interactions[token].thinking, "this would delete the card")
        self.interactions[token].thinking = False

    def _whisper(self, interaction, body):
        require(body.get("flags", 0) & EPHEMERAL, "everyone would see the answer")
        self.whispers.append((interaction.user, read_message(body)["text"]))
        interaction.thinking = False


def _too_many(seconds):
    return Refused(429, 0, "You are being rate limited.", retry_after=seconds, **{"global": False})
