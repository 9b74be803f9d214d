"""A strict WeCom on loopback: the intelligent robot's socket, and what people do in it.

A text and the template cards straight below it count as one post, as they do to a reader. A numbered
button goes by its label in the text's legend. Addresses count as live even in code.
"""

import asyncio
import base64
import hashlib
import itertools
import re
import secrets
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

from tests.fakes import commonmark, wecom_card
from tests.fakes.chat import Bot, Post, eventually
from tests.fakes.loopback import LoopbackChat

UPDATE_TIME = 5
NUMBER = r"[①-⑳]|\(\d+\)"


@dataclass(eq=False)
class Connection:
    socket: web.WebSocketResponse
    transport: asyncio.Transport
    closed: asyncio.Future = field(default_factory=asyncio.Future)


@dataclass(eq=False)
class Robot(Bot):
    revoked: bool = False
    connection: Connection | None = None
    subscriptions: int = 0
    evictions: int = 0


@dataclass
class Press:
    user: str
    post: Post
    task_id: str
    at: float
    answered: asyncio.Future = field(default_factory=asyncio.Future)

    def answer(self):
        if not self.answered.done():
            self.answered.set_result(None)


class Refusal(Exception):
    pass


class FakeWecom(LoopbackChat):
    name = "wecom"
    users = ("ana", "BenLi", "woAJ2GCAAAXtWyujaWJHDDGi0mACHAAA", "dee.wu", "eve_5")
    groups = tuple(f"wrAJ2GCAAA{n}xV-kPq_3DDGi0mACHAAA" for n in range(1, 4))

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.silent_chats = set()  # where nobody has written to the robot yet
        self.messages = []  # (chat, type) of everything that arrived
        self._ids = itertools.count(1)
        self._presses, self._uploads, self._media, self._task_ids = {}, {}, {}, set()
        self._answering = set()

    def routes(self):
        return [web.get("/", self._socket)]

    def add_bot(self):
        bot_id = f"aib{secrets.token_urlsafe(24)}"
        values = {"WECOM_BOT_ID": bot_id, "WECOM_SECRET": secrets.token_urlsafe(32)}
        self.bots.append(Robot(hashlib.sha256(bot_id.encode()).hexdigest()[:16], f"…{bot_id[-6:]}", values))
        return self.bots[-1]

    def listening(self, bot):
        return bot.connection is not None

    async def _socket(self, request):
        connection, bot = Connection(web.WebSocketResponse(), request.transport), None
        await connection.socket.prepare(request)
        try:
            async for message in connection.socket:
                if message.type is not WSMsgType.TEXT:
                    continue
                frame = message.json()
                if frame["cmd"] == "aibot_subscribe":
                    bot = await self._subscribe(connection, frame)
                else:
                    task = asyncio.create_task(self._answer(request, connection, bot, frame))
                    self._answering.add(task)
                    task.add_done_callback(self._answering.discard)
        finally:
            self._forget(bot, connection)
        return connection.socket

    def _forget(self, bot, connection):
        if bot and bot.connection is connection:
            bot.connection = None
        if not connection.closed.done():
            connection.closed.set_result(None)

    async def _subscribe(self, connection, frame):
        given = {"WECOM_BOT_ID": frame["body"]["bot_id"], "WECOM_SECRET": frame["body"]["secret"]}
        bot = next((it for it in self.bots if it.secrets == given and not it.revoked), None)
        if bot:
            old, bot.connection = bot.connection, connection
            bot.subscriptions += 1
            if old:
                bot.evictions += 1
                event = {"msgid": "0", "msgtype": "event", "event": {"eventtype": "disconnected_event"}}
                await self._push(old, "aibot_event_callback", event)
                self._forget(bot, old)
        answer = {"errcode": 0, "errmsg": "ok"} if bot else {"errcode": 853000, "errmsg": "invalid secret"}
        await connection.socket.send_json({"headers": frame["headers"], **answer})
        return bot

    async def _answer(self, request, connection, bot, frame):
        command, body = frame["cmd"], frame.get("body", {})
        self.calls.append((bot, command, body))
        try:
            if not bot or bot.revoked:
                raise Refusal(853000, "invalid secret")
            if command == "aibot_send_msg":
                result = await self.spoil(request, bot, body["chatid"], lambda: self._send(bot, body))
            elif command == "aibot_respond_update_msg":
                result = self._update(frame["headers"]["req_id"], body)
            elif command.startswith("aibot_upload_media_"):
                result = self._upload(bot, command.rpartition("_")[2], body)
            else:
                result = self._require(command == "ping", 40058, f"unknown command {command}")
            answer = {"errcode": 0, "errmsg": "ok", **({"body": result} if result else {})}
        except Refusal as refusal:
            answer = {
                "errcode": refusal.args[0],
                "errmsg": f"{refusal.args[1]}, hint: [1], from ip: 127.0.0.1",
            }
        if not connection.closed.done():
            await connection.socket.send_json({"headers": frame["headers"], **answer})

    def refusal(self, fault):
        refusals = {"429": (45009, "api freq out of limit"), "500": (-1, "system busy")}
        return Refusal(*refusals.get(fault.kind, (93006, "invalid chatid")))

    def _require(self, holds, code, rule):
        if not holds:
            self.violations.append(rule)
            raise Refusal(code, rule)

    def _check(self, card):
        problem = wecom_card.problem_with(card)
        self._require(not problem, *(problem or (0, "")))

    def _send(self, bot, body):
        chat, kind = body["chatid"], body["msgtype"]
        if chat not in self.users + self.groups:
            raise Refusal(93006, "invalid chatid")
        if chat in self.silent_chats:
            raise Refusal(846607, "aibot send msg frequency limit exceeded")
        if self.wait_needed([((bot, chat), 30, 60), ((bot, chat), 1000, 3600)]):
            raise Refusal(45009, "api freq out of limit")
        post = Post(bot, chat, None, str(next(self._ids)), raw={"cards": {}, "copies": {}})
        post.raw["connection"] = bot.connection
        if kind == "markdown":
            content = body[kind]["content"]
            self._require(0 < len(content.encode()) <= 20480, 40058, "markdown has 1 to 20,480 bytes")
            post.text, post.live = commonmark.read(content, links_in_code=True)
            self.posts.append(post)
            for press in self._presses.values():
                if press.user == chat and press.post.raw["connection"] is not bot.connection:
                    press.answer()  # a restarted robot may answer in private, and leave the card alone
        elif kind == "template_card":
            self._add_card(post, body[kind])
        else:
            self._require((bot, kind, body[kind]["media_id"]) in self._media, 40007, "invalid media_id")
            post.raw["name"], post.file = self._media[bot, kind, body[kind]["media_id"]]
            self.posts.append(post)
        self.messages.append((chat, kind))

    def _add_card(self, post, card):
        self._check(card)
        self._require((post.bot, card["task_id"]) not in self._task_ids, 42014, "task_id was used before")
        self._task_ids.add((post.bot, card["task_id"]))
        above = [it for it in self.posts_in(post.chat) if it.bot is post.bot and it.file is None]
        if above:
            post = above[-1]
        else:
            self.posts.append(post)
        post.raw["cards"][card["task_id"]] = card
        for button in card["button_list"]:
            label = button["text"]
            if number := re.match(NUMBER, label):
                entry = re.search(rf"\n{re.escape(number[0])}\s+(.+)", post.text)
                self._require(entry, 40058, f"the text does not say what the button {label} does")
                label, post.text = entry[1], (post.text[: entry.start()] + post.text[entry.end() :]).rstrip()
            post.buttons[label] = button["key"]

    def _update(self, req_id, body):
        press, card = self._presses.pop(req_id, None), body["template_card"]
        self._require(press, 846605, "invalid req_id")
        self._require(body["response_type"] == "update_template_card", 40058, "bad response_type")
        self._require(card["task_id"] == press.task_id, 40058, "an update keeps its task_id")
        self._check(card)
        if self.now() - press.at > UPDATE_TIME:
            press.answer()
            raise Refusal(846604, "request expired")
        post, keys = press.post, {button["key"] for button in card["button_list"]}
        for user in body.get("userids", ()):
            post.raw["copies"][user] = card
            self.whispers.append(
                (user, commonmark.as_seen(card.get("sub_title_text", "")).partition("\n")[0])
            )
        if "userids" not in body:
            old, post.raw["cards"][press.task_id] = post.raw["cards"][press.task_id], card
            gone = {button["key"] for button in old["button_list"]} - keys
            post.buttons = {label: key for label, key in post.buttons.items() if key not in gone}
            post.text += f"\n{wecom_card.text_of(card)}"
            post.raw["copies"].clear()
            post.edits += 1
        press.answer()

    def _upload(self, bot, step, body):
        if step == "init":
            self._require(0 < body["total_chunks"] <= 100, 40058, "a file has 1 to 100 chunks")
            self._uploads[upload_id := secrets.token_hex()] = body, {}
            return {"upload_id": upload_id}
        about, chunks = self._uploads[body["upload_id"]]
        if step == "chunk":
            chunk = chunks[body["chunk_index"]] = base64.b64decode(body["base64_data"])
            return self._require(len(chunk) <= 512 * 1024, 40058, "a chunk has at most 512 KiB")
        self._require(sorted(chunks) == list(range(about["total_chunks"])), 40058, "chunks count from 0")
        content = b"".join(chunk for _, chunk in sorted(chunks.items()))
        whole = (len(content), hashlib.md5(content).hexdigest()) == (about["total_size"], about["md5"])
        self._require(whole, 40058, "the size or the checksum is wrong")
        self._media[bot, about["type"], media_id := secrets.token_hex()] = about["filename"], content
        return {"type": about["type"], "media_id": media_id}

    # What people do

    async def _push(self, connection, command, body, req_id=None):
        headers = {"req_id": req_id or secrets.token_hex()}
        await connection.socket.send_json({"cmd": command, "headers": headers, "body": body})

    def _origin(self, bot, user, chat):
        where = {"chattype": "group", "chatid": chat} if chat in self.groups else {"chattype": "single"}
        return {
            "msgid": secrets.token_hex(),
            "aibotid": bot.secrets["WECOM_BOT_ID"],
            "from": {"userid": user},
            **where,
        }

    async def tap(self, user, post, words=None, *, data=None, bot=None, wait=True):
        """Returns once the card is updated. WeCom sends a tap once, so after a cut the person tries again."""
        bot, data = bot or post.bot, post.button(words) if data is None else data
        cards = post.raw["cards"].items()
        holding = [key for key, card in cards if any(it["key"] == data for it in card["button_list"])]
        task_id = (holding or list(post.raw["cards"]))[0]
        pressed = {"card_type": "button_interaction", "event_key": data, "task_id": task_id}
        event = {"eventtype": "template_card_event", "template_card_event": pressed}
        async with asyncio.timeout(30):
            while True:
                connection, req_id = await eventually(lambda: bot.connection), secrets.token_hex()
                press = self._presses[req_id] = Press(user, post, task_id, self.now())
                body = self._origin(bot, user, post.chat) | {"msgtype": "event", "event": event}
                await self._push(connection, "aibot_event_callback", body, req_id)
                if wait:
                    await asyncio.wait([press.answered, connection.closed], return_when="FIRST_COMPLETED")
                if press.answered.done() or not wait:
                    return

    async def give_reason(self, user, post, text, words="Deny with reason"):
        before = len(self.posts)
        await self.tap(user, post, words)
        prompts = await eventually(lambda: [it for it in self.posts[before:] if not it.buttons])
        await self.say(user, post.chat, text, reply_to=prompts[0])

    async def say(self, user, chat, text, *, bot=None, reply_to=None, topic=None):
        await self.type(user, chat, f"@nodgate {text}" if chat in self.groups else text, bot, reply_to)

    async def type(self, user, chat, text, bot=None, reply_to=None):
        """WeCom has no receipt for text. A quote has the other message's words, but not its id."""
        bot = bot or (reply_to.bot if reply_to else self.bots[0])
        self.silent_chats.discard(chat)
        body = self._origin(bot, user, chat) | {"msgtype": "text"}
        body["text"] = {"content": text}
        body |= {"quote": {"msgtype": "text", "text": {"content": reply_to.text}}} if reply_to else {}
        await self._push(await eventually(lambda: bot.connection), "aibot_msg_callback", body)

    async def disconnect(self):
        for bot in self.bots:
            if connection := bot.connection:
                connection.transport.abort()
                self._forget(bot, connection)

    def revoke(self, bot):
        bot.revoked = True

    def delete(self, post):
        self.posts.remove(post)
