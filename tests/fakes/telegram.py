"""A strict Telegram on loopback: what people do in it."""

import asyncio
import re
import secrets
from contextlib import suppress

from tests.fakes.chat import eventually
from tests.fakes.telegram_api import BotApi, TelegramBot, Waiting

ANONYMOUS_ADMIN = {"id": 1087968824, "is_bot": True, "first_name": "Group", "username": "GroupAnonymousBot"}


def person(user):
    return {"id": int(user), "is_bot": False, "first_name": f"User {user}"}


class FakeTelegram(BotApi):
    name = "telegram"

    def add_bot(self):
        number = len(self.bots) + 1
        token = f"{7000000000 + number}:AA{secrets.token_urlsafe(25)[:33]}"
        bot = TelegramBot(token.split(":")[0], f"nodgate{number}_bot", {"TELEGRAM_BOT_TOKEN": token})
        self.bots.append(bot)
        self._tokens[token] = bot
        return bot

    def listening(self, bot):
        return bool(bot.poll and not bot.poll.done())

    async def deliver(self, bot, **content):
        """Queues any update, and returns once the bot has confirmed it."""
        if bot.allowed and not content.keys() & {*bot.allowed}:
            return
        waiting = Waiting({"update_id": bot.next_update, **content}, self.now())
        bot.next_update += 1
        bot.queue.append(waiting)
        bot.wake("update")
        async with asyncio.timeout(30):
            await waiting.confirmed.wait()

    async def tap(self, user, post, words=None, *, data=None, bot=None):
        query = {
            "id": str(secrets.randbits(60)),
            "from": person(user),
            "chat_instance": post.chat,
            "message": self.message_of(post),
            "data": post.button(words) if data is None else data,
        }
        answered = asyncio.Event()
        self._queries[query["id"]] = (str(user), answered)
        await self.deliver(bot or post.bot, callback_query=query)
        if not self.answer_delay:  # the toast races the confirmation, and a killed bot never sends it
            with suppress(TimeoutError):
                async with asyncio.timeout(2):
                    await answered.wait()

    async def give_reason(self, user, post, text, words="Deny with reason"):
        chat, before = user if post.chat == self.broadcast else post.chat, len(self.posts)

        def prompts():
            new = (p for p in self.posts[before:] if p.chat == chat and p.bot is post.bot)
            return [p for p in new if "force_reply" in p.raw.get("reply_markup", {})]

        await self.tap(user, post, words)
        await self.say(user, chat, text, reply_to=(await eventually(prompts))[0])

    async def say(self, user, chat, text, *, bot=None, reply_to=None, topic=None):
        """In a group, a command is addressed as the menu does it. A `user` of None is an anonymous admin."""
        bot = bot or (reply_to.bot if reply_to else self.bots[0])
        if chat != user:
            text = re.sub(r"^/\w+(?=\s|$)", rf"\g<0>@{bot.name}", text)
        await self.type(bot, self.compose(user, chat, text, reply_to=reply_to, topic=topic))

    def compose(self, user, chat, text, *, reply_to=None, topic=None):
        """A message of exactly this text."""
        if chat == user:
            self.chats.setdefault(chat, "private")  # from now on, bots may write to this person
        topic = reply_to.topic if reply_to else topic
        message = self.envelope(chat, None if topic == "1" else topic, next(self._ids[chat])) | {"text": text}
        if command := re.match(r"/[\w@]+", text):
            message["entities"] = [{"type": "bot_command", "offset": 0, "length": command.end()}]
        if chat == self.broadcast:
            message["sender_chat"] = message["chat"]
        elif user is None:
            message |= {"from": ANONYMOUS_ADMIN, "sender_chat": message["chat"]}
        else:
            message["from"] = person(user)
        if reply_to:
            message["reply_to_message"] = self.message_of(reply_to)
        elif "is_topic_message" in message:
            created = {"forum_topic_created": {"name": "Topic", "icon_color": 7322096}}
            message["reply_to_message"] = self.envelope(chat, topic, topic) | created | {"from": person(1)}
        return message

    async def type(self, bot, message):
        """Delivers a message, unless privacy mode keeps it from the bot."""
        if message["chat"]["type"] == "channel":
            await self.deliver(bot, channel_post=message)
        elif message["chat"]["type"] == "private" or bot.admin or self._concerns(bot, message):
            await self.deliver(bot, message=message)

    def _concerns(self, bot, message):
        if message.get("reply_to_message", {}).get("from") == bot.user:
            return True
        if not (command := re.match(r"/\w+(?:@(\w+))?", message["text"])):
            return False
        if command[1]:
            return command[1].lower() == bot.name
        return [post.bot for post in self.posts_in(str(message["chat"]["id"]))[-1:]] == [bot]

    async def upgrade(self, group, supergroup, announce=True):
        self.moved[group] = supergroup
        for bot in self.bots if announce else ():
            notice = self.envelope(group, None, next(self._ids[group]))
            await self.deliver(bot, message=notice | {"migrate_to_chat_id": int(supergroup)})

    async def disconnect(self):
        for bot in self.bots:
            bot.wake("cut")

    def revoke(self, bot):
        bot.revoked = True
        bot.wake("revoked")

    def delete(self, post):
        self.posts.remove(post)
        del self._messages[post.chat, post.id]
