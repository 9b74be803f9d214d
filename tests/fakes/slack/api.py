"""The Web API."""

import json
import math
import secrets
import time
from dataclasses import dataclass, field
from functools import partial

from aiohttp import web

from tests.fakes.chat import Bot, Post
from tests.fakes.slack.blockkit import Refused, read_message, read_view, require
from tests.fakes.slack.sockets import Sockets

TEAM = "T0OURS"
TRIGGER_SECONDS = 3
SCOPES = {
    "bots.info": "users:read",
    "chat.postEphemeral": "chat:write",
    "chat.postMessage": "chat:write",
    "chat.update": "chat:write",
    "conversations.open": "im:write",
    "files.completeUploadExternal": "files:write",
    "files.getUploadURLExternal": "files:write",
    "usergroups.users.list": "usergroups:read",
    "users.info": "users:read",
}
PER_MINUTE = {
    "bots.info": 50,
    "chat.postEphemeral": 100,
    "chat.postMessage": 300,
    "chat.update": 50,
    "conversations.history": 50,
    "conversations.open": 50,
    "files.completeUploadExternal": 100,
    "files.getUploadURLExternal": 100,
    "usergroups.users.list": 20,
    "views.open": 100,
    "views.publish": 100,
}
MINUTE = 59  # a second's grace, for calls that left in step and arrived out of step
PER_CHANNEL = 4, 3  # posts in seconds: about one a second, with a short burst


@dataclass(eq=False)
class App(Bot):
    app_id: str
    scopes: set
    sockets: Sockets
    revoked: bool = False
    homes: dict = field(default_factory=dict)  # user -> Post
    forms: dict = field(default_factory=dict)  # trigger id -> view


def too_many(seconds):
    body, headers = '{"ok":false,"error":"ratelimited"}', {"Retry-After": str(math.ceil(seconds))}
    return web.HTTPTooManyRequests(text=body, content_type="application/json", headers=headers)


def channel_of(chat):
    return f"D{chat}" if chat[0] in "UW" else chat


def chat_of(channel):
    return channel.removeprefix("D")


def history_scope(channel):
    return {"C": "channels:history", "G": "groups:history", "D": "im:history"}[channel[0]]


class WebApi:
    """Each Slack method is the Python method of the same name, with `_` for `.`."""

    def __init__(self, slack):
        self.slack = slack
        self.messages = {}  # id -> Post, for those that still exist
        self.triggers = {}  # unused trigger id -> when it was made
        self.responders = {}  # last part of a response_url -> user
        self._tickets = {}
        self._files = {}
        self._stamps = 0

    def routes(self):
        return [
            web.route("*", "/api/{method}", self._call),
            web.get("/link/{ticket}", self._link),
            web.post("/upload/{file}", self._upload),
            web.post("/respond/{key}", self._respond),
        ]

    def stamp(self):
        self._stamps += 1
        return f"{int(self.slack.now())}.{self._stamps:06}"

    def auth_test(self, bot, args):
        me = {"team_id": TEAM, "team": "Ours", "user_id": bot.id, "user": bot.name, "bot_id": f"B{bot.id}"}
        return me | ({"enterprise_id": self.slack.organisation} if self.slack.organisation else {})

    def users_info(self, bot, args):
        organisation = "E0THEIRS" if args["user"] in self.slack.outsiders else self.slack.organisation
        return {"user": {"id": args["user"], "enterprise_user": {"enterprise_id": organisation}}}

    def bots_info(self, bot, args):
        return {"bot": {"id": args["bot"], "app_id": bot.app_id, "user_id": bot.id, "name": bot.name}}

    def apps_connections_open(self, bot, args):
        self._tickets[approval := secrets.token_hex(8)] = bot
        return {"url": f"{self.slack.origin.replace('http', 'ws')}/link/{approval}"}

    def chat_postMessage(self, bot, args):
        channel, ts = self._joined(channel_of(args["channel"])), self.stamp()
        post = Post(bot, chat_of(channel), None, f"{channel}:{ts}", **vars(read_message(args)), raw=args)
        self.messages[post.id] = post
        self.slack.posts.append(post)
        return {"channel": channel, "ts": ts}

    def chat_update(self, bot, args):
        post = self.messages.get(f"{self._joined(args['channel'])}:{args['ts']}")
        if post is None or post.bot is not bot:
            raise Refused("cant_update_message" if post else "message_not_found")
        vars(post).update(vars(read_message(args, text_limit=4000)), raw=args, edits=post.edits + 1)
        return {"channel": args["channel"], "ts": args["ts"]}

    def chat_postEphemeral(self, bot, args):
        self._joined(channel_of(args["channel"]))
        if args["user"] not in self.slack.members:
            raise Refused("user_not_in_channel")
        self.slack.whispers.append((args["user"], read_message(args).text))
        return {"message_ts": self.stamp()}

    def conversations_open(self, bot, args):
        if args["users"] not in self.slack.members:
            raise Refused("user_not_found")
        return {"channel": {"id": channel_of(args["users"])}}

    def conversations_history(self, bot, args):
        channel = self._joined(args["channel"])
        self._need(bot, history_scope(channel))
        if (fault := self.slack.fault_for(bot, chat_of(channel))) and fault.kind == "forbidden":
            raise Refused("not_in_channel")
        return {"messages": [], "has_more": False}

    def usergroups_users_list(self, bot, args):
        if args["usergroup"] not in self.slack.usergroups:
            raise Refused("no_such_subteam")
        return {"users": sorted(self.slack.usergroups[args["usergroup"]])}

    def views_open(self, bot, args):
        read_view(args["view"], "modal")
        made = self.triggers.pop(args["trigger_id"], None)
        if made is None or time.monotonic() - made > TRIGGER_SECONDS:
            raise Refused("expired_trigger_id" if made else "exchanged_trigger_id")
        bot.forms[args["trigger_id"]] = args["view"]
        return {"view": args["view"]}

    def views_publish(self, bot, args):
        user, shown = args["user_id"], read_view(args["view"], "home")
        home = bot.homes.setdefault(user, Post(bot, user, None, "home", edits=-1))
        vars(home).update(vars(shown), raw=args["view"], edits=home.edits + 1)
        return {"view": args["view"]}

    def files_getUploadURLExternal(self, bot, args):
        require(
            args["filename"] and int(args["length"]) > 0, "an empty or nameless file", "invalid_arguments"
        )
        self._files[file := f"F{secrets.token_hex(5).upper()}"] = dict(args)
        return {"file_id": file, "upload_url": f"{self.slack.origin}/upload/{file}"}

    def files_completeUploadExternal(self, bot, args):
        require(args["channel_id"][0] in "CGD", "a file shared to a user id", "invalid_arguments")
        channel, files = self._joined(args["channel_id"]), json.loads(args["files"])
        for entry in files:
            file = self._files.pop(entry["id"])
            require(
                len(file["content"]) == int(file["length"]), "a file of another length", "invalid_arguments"
            )
            where = bot, chat_of(channel), None, f"{channel}:{self.stamp()}"
            self.slack.posts.append(Post(*where, text=file["filename"], file=file["content"], raw=args))
        return {"files": files}

    async def _call(self, request):
        method = request.match_info["method"]
        body = await (request.json() if request.content_type == "application/json" else request.post())
        args = {**request.query, **body}
        headers = {}
        try:
            bot = self._authenticate(request, method)
            headers["x-oauth-scopes"] = ",".join(sorted(bot.scopes))
            chat = chat_of(args.get("channel") or args.get("channel_id") or "")
            act = partial(self._run, method, bot, chat, args)
            spoilable = method in self.slack.spoilable
            answer = {"ok": True, **(await self.slack.spoil(request, bot, chat, act) if spoilable else act())}
        except Refused as refusal:
            answer = self._refuse(method, refusal)
        return web.json_response(answer, headers=headers)

    def _run(self, method, bot, chat, args):
        limits = [((bot, method), PER_MINUTE[method], MINUTE)] if method in PER_MINUTE else []
        if method in ("chat.postMessage", "files.completeUploadExternal"):
            limits.append(((bot, chat), *PER_CHANNEL))
        if wait := self.slack.wait_needed(limits):
            raise too_many(wait)
        if method in self.slack.refuses:
            raise Refused(self.slack.refuses[method])
        run = getattr(self, method.replace(".", "_"), None) if "." in method else None
        require(run, "no such method", "unknown_method")
        try:
            return run(bot, args)
        except KeyError as missing:
            raise Refused("invalid_arguments", f"no {missing}") from None

    def _refuse(self, method, refusal):
        if refusal.violation:
            self.slack.violations.append(f"{method}: {refusal.violation}")
        return refusal.body

    def _authenticate(self, request, method):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        bot = next((bot for bot in self.slack.bots if token in bot.secrets.values()), None)
        if bot is None or bot.revoked:
            raise Refused("token_revoked" if bot else "invalid_auth")
        if token.startswith("xapp-") != (method == "apps.connections.open"):
            raise Refused("not_allowed_token_type")
        if method in SCOPES:
            self._need(bot, SCOPES[method])
        return bot

    def _need(self, bot, scope):
        if scope not in bot.scopes:
            raise Refused("missing_scope", needed=scope, provided=",".join(sorted(bot.scopes)))

    def _joined(self, channel):
        if channel in self.slack.uninvited:
            raise Refused("not_in_channel")
        if not (
            chat_of(channel) in self.slack.members if channel[0] == "D" else channel in self.slack.channels
        ):
            raise Refused("channel_not_found")
        return channel

    async def _link(self, request):
        if bot := self._tickets.pop(request.match_info["ticket"], None):
            return await bot.sockets.serve(request)
        raise web.HTTPUnauthorized

    async def _upload(self, request):
        self._files[request.match_info["file"]]["content"] = content = await request.read()
        return web.Response(text=f"OK - {len(content)}")

    async def _respond(self, request):
        try:
            self.respond(self.responders[request.match_info["key"]], await request.json())
        except Refused as refusal:
            return web.json_response(self._refuse("response_url", refusal), status=400)
        return web.Response(text="ok")

    def respond(self, user, reply):
        require(reply.get("response_type") != "in_channel", "a private answer shown to everyone")
        self.slack.whispers.append((user, read_message(reply).text))
