"""The Bot API's side of the fake Telegram. Method NAME is `api_name`."""

import asyncio
import json
import math
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

from aiohttp import web

from tests.fakes.chat import Bot, Post
from tests.fakes.loopback import LoopbackChat
from tests.fakes.telegram_text import Malformed, check_keyboard, read

POSTING = ("sendmessage", "editmessagetext", "senddocument", "sendphoto")
JSON_FIELDS = ("entities", "reply_markup", "link_preview_options", "allowed_updates", "commands")
TAP_LIFETIME = 150


class Refused(Exception):
    def __init__(self, status, description, **parameters):
        self.status = status
        self.body = {"ok": False, "error_code": status, "description": description}
        if parameters:
            self.body["parameters"] = parameters


@dataclass(eq=False)
class Waiting:
    """An update that its bot has not confirmed."""

    update: dict
    at: float
    confirmed: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass(eq=False)
class TelegramBot(Bot):
    queue: list[Waiting] = field(default_factory=list)
    next_update: int = 1000
    allowed: list[str] = field(default_factory=list)
    poll: asyncio.Future | None = None  # of the getUpdates that is being held
    webhook: str = ""
    admin: bool = False  # hears everything in groups
    posts_in_channels: bool = True
    revoked: bool = False
    menus: dict = field(default_factory=dict)  # language -> {command: description}

    @property
    def user(self):
        return {"id": int(self.id), "is_bot": True, "first_name": "Nodgate", "username": self.name}

    def wake(self, why):
        if self.poll and not self.poll.done():
            self.poll.set_result(why)


class BotApi(LoopbackChat):
    users = ("1001", "1002", "1003", "1004", "1005")
    groups = ("-1002000000001", "-1002000000002", "-1002000000003")  # forums: any topic exists
    broadcast = "-1002000000009"

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.chats = {
            **dict.fromkeys(self.users, "private"),
            **dict.fromkeys(self.groups, "supergroup"),
            self.broadcast: "channel",
        }
        self.moved = {}  # a group's old id -> its new one
        self.missing_topics = {"1"}  # General has that id, but cannot be addressed by it
        self.answer_delay = 0
        self.alerts = []  # the whispers that must be dismissed
        self._tokens = {}
        self._messages = {}  # (chat, id) -> post
        self._ids = defaultdict(lambda: count(100))  # by chat
        self._queries = {}  # id -> (user, event that is set by the answer)

    def routes(self):
        return [web.route("*", "/bot{token}/{method}", self._handle)]

    def refusal(self, fault):
        if fault.kind == "429":
            return _too_many(fault.seconds)
        if fault.kind == "forbidden":
            return Refused(403, "Forbidden: bot was blocked by the user")
        return Refused(500, "Internal Server Error")

    async def _handle(self, request):
        try:
            return web.json_response({"ok": True, "result": await self._call(request)})
        except Malformed as error:
            self.violations.append(f"{request.match_info['method']}: {error}")
            refused = Refused(400, f"Bad Request: {error}")
        except Refused as error:
            refused = error
        return web.json_response(refused.body, status=refused.status)

    async def _call(self, request):
        bot, name = self._tokens.get(request.match_info["token"]), request.match_info["method"]
        if not bot or bot.revoked:
            raise Refused(401, "Unauthorized")
        given = {**request.query, **await request.post()}
        given |= {key: json.loads(given[key]) for key in JSON_FIELDS if key in given}
        self.calls.append((bot, name, given))
        if not (method := getattr(self, f"api_{name.lower()}", None)):
            self.violations.append(f"unknown method {name}")
            raise Refused(404, "Not Found")
        if name.lower() in POSTING:
            return await self.spoil(request, bot, given.get("chat_id"), lambda: method(bot, given))
        return await method(bot, given, request)

    async def api_getme(self, bot, given, request):
        return {**bot.user, "can_join_groups": True, "can_read_all_group_messages": False}

    async def api_getwebhookinfo(self, bot, given, request):
        return {"url": bot.webhook, "has_custom_certificate": False, "pending_update_count": len(bot.queue)}

    async def api_setmycommands(self, bot, given, request):
        menu = {entry["command"]: entry["description"] for entry in given["commands"]}
        if not all(re.fullmatch("[a-z0-9_]{1,32}", name) and 0 < len(menu[name]) <= 256 for name in menu):
            raise Malformed("BOT_COMMAND_INVALID")
        if not re.fullmatch("([a-z]{2})?", given.get("language_code", "")):
            raise Malformed("invalid language code specified")
        bot.menus[given.get("language_code")] = menu
        return True

    async def api_getupdates(self, bot, given, request):
        if bot.webhook:
            raise Refused(409, "Conflict: can't use getUpdates method while webhook is active")
        bot.wake("rival")
        bot.allowed = given.get("allowed_updates", bot.allowed)
        for waiting in list(bot.queue):
            stale = "callback_query" in waiting.update and self.now() - waiting.at > TAP_LIFETIME
            if waiting.update["update_id"] < int(given.get("offset", 0)):
                bot.queue.remove(waiting)
                waiting.confirmed.set()
            elif stale:
                bot.queue.remove(waiting)
        if not bot.queue and (wait := min(int(given.get("timeout", 0)), 50)):
            bot.poll = poll = asyncio.get_running_loop().create_future()
            why = None
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    why = await poll
            if why == "rival":
                raise Refused(409, "Conflict: terminated by other getUpdates request")
            if why == "revoked":
                raise Refused(401, "Unauthorized")
            if why == "cut":
                request.transport.abort()
                raise asyncio.CancelledError
        return [waiting.update for waiting in bot.queue[: int(given.get("limit", 100))]]

    async def api_answercallbackquery(self, bot, given, request):
        text = given.get("text", "")
        if len(text.encode("utf-16-le")) > 400:
            raise Malformed("MESSAGE_TOO_LONG")
        if self.answer_delay:
            await asyncio.sleep(self.answer_delay)
        if given["callback_query_id"] not in self._queries:
            raise Refused(400, "Bad Request: query is too old and response timeout expired")
        user, answered = self._queries.pop(given["callback_query_id"])
        if text:
            self.whispers.append((user, text))
            if given.get("show_alert") == "true":
                self.alerts.append((user, text))
        answered.set()
        return True

    async def api_sendchataction(self, bot, given, request):
        chat, _ = self._place({"chat_id": given["chat_id"]})  # it passes in any topic and any channel
        if (fault := self.fault_for(bot, chat)) and fault.kind == "forbidden":
            raise self.refusal(fault)
        return True

    async def api_getchat(self, bot, given, request):
        chat, _ = self._place(given)
        return {"id": int(chat), "type": self.chats[chat], "is_forum": self.chats[chat] == "supergroup"}

    async def api_getchatmember(self, bot, given, request):
        self._place(given)
        return {"status": "administrator", "user": bot.user, "can_post_messages": bot.posts_in_channels}

    def api_sendmessage(self, bot, given):
        content = self._content(given)
        if given.get("reply_markup", {}).get("force_reply") and given["chat_id"] == self.broadcast:
            raise Malformed("inline keyboard expected")
        return self._publish(bot, given, **content)

    def api_senddocument(self, bot, given, kind="document"):
        content = given[kind].file.read()
        if not 0 < len(content) <= 50 << 20:
            raise Malformed("file must be non-empty and at most 50 MB")
        raw = {**given, kind: given[kind].filename}
        return self._publish(bot, given, text=given[kind].filename, file=content, raw=raw)

    def api_sendphoto(self, bot, given):
        return self.api_senddocument(bot, given, "photo")

    def api_editmessagetext(self, bot, given):
        chat, _ = self._place(given)
        content = self._content(given)
        post = self._messages.get((chat, given["message_id"]))
        if not post:
            raise Refused(400, "Bad Request: message to edit not found")
        if post.bot is not bot or "force_reply" in post.raw.get("reply_markup", {}):
            raise Refused(400, "Bad Request: message can't be edited")
        if "force_reply" in given.get("reply_markup", {}):
            raise Malformed("inline keyboard expected")
        self._pace(bot, chat)
        if all(given.get(key) == post.raw.get(key) for key in ("text", "entities", "reply_markup")):
            raise Refused(400, "Bad Request: message is not modified: specified new message content and ...")
        vars(post).update(content, edits=post.edits + 1)
        return self.message_of(post)

    def _content(self, given):
        if "parse_mode" in given:
            raise Malformed("this fake reads entities, not markup")
        text, live = read(given.get("text", ""), given.get("entities", []))
        if any("." in link for link in live) and not given.get("link_preview_options", {}).get("is_disabled"):
            self.violations.append("Telegram would fetch a link for its preview")
        rows = given.get("reply_markup", {}).get("inline_keyboard", [])
        check_keyboard(rows)
        buttons = {button["text"]: button["callback_data"] for row in rows for button in row}
        return {"text": text, "live": live, "buttons": buttons, "raw": given}

    def _place(self, given):
        chat, topic = given.get("chat_id"), given.get("message_thread_id")
        if chat in self.moved:
            upgraded = "Bad Request: group chat was upgraded to a supergroup chat"
            raise Refused(400, upgraded, migrate_to_chat_id=int(self.moved[chat]))
        if chat not in self.chats:
            raise Refused(400, "Bad Request: chat not found")
        if topic and (topic in self.missing_topics or self.chats[chat] != "supergroup"):
            raise Refused(400, "Bad Request: message thread not found")
        return chat, topic

    def _pace(self, bot, chat):
        # "About one a second" lets a short burst through.
        limits = [(bot, 30, 1), ((bot, chat), 3, 2)]
        if self.chats[chat] != "private":
            limits.append(((bot, chat), 20, 60))
        if wait := self.wait_needed(limits):
            raise _too_many(wait)

    def _publish(self, bot, given, **content):
        chat, topic = self._place(given)
        self._pace(bot, chat)
        silent = given.get("disable_notification") == "true"
        post = Post(bot, chat, topic, str(next(self._ids[chat])), silent=silent, **content)
        self.posts.append(post)
        self._messages[chat, post.id] = post
        return self.message_of(post)

    def envelope(self, chat, topic, message_id):
        """The fields that every message has."""
        kind = self.chats[chat]
        about = {"first_name": f"User {chat}"} if kind == "private" else {"title": f"Chat {chat}"}
        return {
            "message_id": int(message_id),
            "date": int(self.now()),
            "chat": {"id": int(chat), "type": kind, **about},
            **({"message_thread_id": int(topic), "is_topic_message": True} if topic else {}),
        }

    def message_of(self, post):
        message = self.envelope(post.chat, post.topic, post.id)
        message |= (
            {"sender_chat": message["chat"]} if post.chat == self.broadcast else {"from": post.bot.user}
        )
        if post.file is not None:
            stored = {"file_id": f"file{post.id}", "file_unique_id": post.id}
            if "photo" in post.raw:
                return message | {"photo": [{**stored, "width": 1, "height": 1}]}
            return message | {"document": {**stored, "file_name": post.text}}
        kept = ("entities", "reply_markup") if post.buttons else ("entities",)
        return message | {"text": post.text} | {key: post.raw[key] for key in kept if post.raw.get(key)}


def _too_many(seconds):
    seconds = math.ceil(seconds)
    return Refused(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)
