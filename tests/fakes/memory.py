"""A messenger with no network and no library, on which chat logic is tested.

It stands in for one platform, whose declarations stay in force: capabilities, rates, and what fits a message.
"""

import asyncio
import itertools
import secrets
from dataclasses import dataclass, field, replace

from adapters.content import Code, Link, Mention
from adapters.events import IncomingMessage, Place, Sender, Tap
from adapters.interface import Adapter, DeliveryError
from tests.fakes.chat import Bot, Post, eventually
from tests.fakes.loopback import LoopbackChat

# The shapes of a user's id, a group chat's id, and each secret.
SHAPES = {
    "telegram": ("100{}", "-100200{}", "7000000001:{}"),
    "slack": ("U0USER{}", "C0GROUP{}", "xoxb-{}", "xapp-{}"),
    "matrix": ("@user{}:example.test", "!group{}", "syt_{}"),
    "wecom": ("user{}", "wrGroup{}", "aib{}", "{}"),
}


@dataclass(eq=False)
class MemoryBot(Bot):
    revoked: bool = False
    listener: object = None
    cut: asyncio.Event = field(default_factory=asyncio.Event)


class MemoryChat(LoopbackChat):
    url = None

    def __init__(self, platform, **options):
        super().__init__(**options)
        self.name = platform.name
        self.platform = replace(platform, open=self._open)  # takes the real one's place in PLATFORMS
        self.users = tuple(map(SHAPES[self.name][0].format, range(1, 6)))
        self.groups = tuple(map(SHAPES[self.name][1].format, range(1, 4)))
        self.ids = map(str, itertools.count(1))

    async def __aenter__(self):
        return self

    async def __aexit__(self, *error):
        self.heal()

    def _open(self, given, api_url):
        return MemoryAdapter(self, next((bot for bot in self.bots if bot.secrets == given), None))

    def add_bot(self):
        shapes = zip(self.platform.secrets, SHAPES[self.name][2:], strict=True)
        made = {secret.name: shape.format(secrets.token_hex(16)) for secret, shape in shapes}
        self.bots.append(MemoryBot(f"bot{len(self.bots)}", f"nodgate{len(self.bots)}", made))
        return self.bots[-1]

    def listening(self, bot):
        return bool(bot.listener) and not bot.cut.is_set()

    async def tap(self, user, post, words=None, *, data=None, bot=None, text=None, id=None):
        """Returns the bot's answer."""
        data = post.button(words) if data is None else data
        tap = Tap(
            Sender(user, user), Place(post.chat, post.topic), self._kind(post.chat), post.id, data, text, id
        )
        answer = await (await self._listener(bot or post.bot)).tapped(tap)
        if answer.form and not self.platform.capabilities.forms:
            self.violations.append("a form")
        if answer.text and self.platform.capabilities.private_answers:
            self.whispers.append((user, answer.text))
        return answer

    async def give_reason(self, user, post, text, words="Deny with reason"):
        before = len(self.posts)
        answer = await self.tap(user, post, words)
        if answer.form:
            await self.tap(user, post, data=answer.form.data, text=text)
        elif not self.platform.capabilities.forms:
            prompts = await eventually(
                lambda: [it for it in self.posts[before:] if it.raw.get("wants_reply")]
            )
            await self.say(user, prompts[0].chat, text, reply_to=prompts[0])

    async def say(self, user, chat, text, *, bot=None, reply_to=None, topic=None):
        is_command = text.startswith("/") and not text.startswith("/start ")
        if is_command and self.platform.capabilities.shared_commands:
            text = (self.platform.command_prefix + text[1:]).replace("/approve approve", "/approve", 1)
        place = Place(chat, reply_to.topic if reply_to else topic)
        answerable = self.platform.capabilities.forms  # the two go together on every platform
        sender, parent = user and Sender(user, user), reply_to and reply_to.id
        message = IncomingMessage(sender, place, self._kind(chat), next(self.ids), text, parent, answerable)
        listener = await self._listener(bot or (reply_to.bot if reply_to else self.bots[0]))
        if answer := await listener.heard(message):
            self.whispers.append((user, answer.text))

    async def disconnect(self):
        for bot in self.bots:
            bot.cut.set()

    def revoke(self, bot):
        bot.revoked = True
        bot.cut.set()

    def delete(self, post):
        self.posts.remove(post)

    def refusal(self, fault):
        wait = fault.seconds if fault.kind == "429" else None
        return DeliveryError(
            f"It failed ({fault.kind}).", permanent=fault.kind == "forbidden", retry_after=wait
        )

    def hang_up(self, request):
        raise DeliveryError("The connection was lost.")

    def _kind(self, chat):
        return "private" if chat in self.users else "group"

    async def _listener(self, bot):
        await eventually(lambda: self.listening(bot))
        return bot.listener


class MemoryAdapter(Adapter):
    def __init__(self, chat, bot):
        self._chat = chat
        self._bot = bot

    async def identify(self):
        if not self._bot or self._bot.revoked:
            raise DeliveryError("The token is not accepted.", permanent=True)
        return Sender(self._bot.id, self._bot.name)

    async def listen(self, listener):
        await self.identify()
        self._bot.listener, self._bot.cut = listener, asyncio.Event()
        try:
            listener.connected()
            await self._bot.cut.wait()
        finally:
            self._bot.listener = None
        raise DeliveryError("The connection was lost.")

    async def send(self, place, card):
        return await self._do(
            "send", place, lambda: self._post(place, silent=card.silent, **self._shown(card))
        )

    async def edit(self, place, message_id, card):
        def edit():
            post = next((it for it in self._chat.posts_in(place.chat) if it.id == message_id), None)
            if post is None:
                raise DeliveryError("The message is gone.", permanent=True, gone=True)
            vars(post).update(self._shown(card), edits=post.edits + 1)

        if not self._chat.platform.capabilities.edits:
            self._chat.violations.append("an edit")
        await self._do("edit", place, edit)

    async def upload(self, place, file, *, silent=False):
        await self._do(
            "upload", place, lambda: self._post(place, text=file.name, file=file.content, silent=silent)
        )

    async def check_chat(self, place):
        await self.identify()
        if place.chat not in (*self._chat.users, *self._chat.groups):
            raise DeliveryError("There is no such chat.", permanent=True)

    async def close(self):
        pass

    async def _do(self, action, place, act):
        await self.check_chat(place)
        rates = [rate for rate in self._chat.platform.rates(place) if action in rate.actions]
        limits = [((self._bot, it, it.per_chat and place.chat), it.count, it.seconds) for it in rates]
        if wait := self._chat.wait_needed(limits):
            raise DeliveryError("Too fast (429).", retry_after=wait)
        return await self._chat.spoil(None, self._bot, place.chat, act)

    def _post(self, place, **content):
        self._chat.posts.append(Post(self._bot, place.chat, place.topic, next(self._chat.ids), **content))
        return self._chat.posts[-1].id

    def _shown(self, card):
        if not self._chat.platform.fits(card):
            self._chat.violations.append(f"a card that does not fit: {card.summary}")
        lines = [(block,) if isinstance(block, Code) else block.spans for block in card.blocks]
        live = [span for spans in lines for span in spans if isinstance(span, Link | Mention)]
        return {
            "text": "\n".join("".join(span.text for span in spans) for spans in lines),
            "buttons": {button.label: button.data for row in card.buttons for button in row},
            "live": [span.url if isinstance(span, Link) else span.id for span in live],
            "raw": {"summary": card.summary, "wants_reply": card.wants_reply},
        }
