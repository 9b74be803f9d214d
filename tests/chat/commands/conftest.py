from dataclasses import dataclass

import pytest
from sqlalchemy import select

from storage.tables import messages
from tests.fakes.chat import eventually
from tests.harness import PEOPLE


@dataclass
class Talk:
    """A person in one chat."""

    nodgate: object
    fake: object
    user: str
    chat: str

    async def type(self, text, **how):
        """Sends a message that gets no answer."""
        if self.fake.name == "discord":  # until then, commands would go as plain text
            await eventually(lambda: all(bot.commands for bot in self.fake.bots))
        await self.fake.say(self.user, self.chat, text, **how)

    async def send(self, text, **how):
        """Everything that comes of a message: texts whispered to the person, and posts."""
        return await self._answers(self.type(text, **how))

    async def said(self, text, **how):
        return _text(await self.send(text, **how))

    async def shown(self, text, **how):
        """The last post that a message leads to."""
        return [it for it in await self.send(text, **how) if not isinstance(it, str)][-1]

    async def tap(self, post, words=None, **how):
        await self.settled()
        await self.fake.tap(self.user, post, words, **how)
        await self.settled()

    async def told(self, post, words=None, **how):
        """The answer to a tap."""
        return _text(await self._answers(self.fake.tap(self.user, post, words, **how)))

    async def settled(self):
        """Waits until every message has been sent, but for those that are failing."""
        queued = select(messages.c.key).where(messages.c.due_at.is_not(None), messages.c.error.is_(None))
        await eventually(lambda: not self.nodgate.app.db.read_now(lambda tx: tx.execute(queued).all()))

    async def _answers(self, act):
        await self.settled()
        whispers, posts = len(self.fake.whispers), len(self.fake.posts)

        def answers():
            mine = [text for user, text in self.fake.whispers[whispers:] if user == self.user]
            return mine + self.fake.posts[posts:]

        await act
        await eventually(answers)
        await self.settled()
        return answers()


def _text(answers):
    return "\n".join(getattr(it, "text", it) for it in answers)


@pytest.fixture
def talk(nodgate, clock):
    """`talk("ana")` is her private chat and `talk("ana", 0)` the first group. "eli" is a stranger."""
    clock.skips = 6  # over a private chat's pace

    def talk(name, group=None, on=None):
        fake = on or next(iter(nodgate.chats.values()))
        user = fake.users[(*PEOPLE, "eli").index(name)]
        return Talk(nodgate, fake, user, user if group is None else fake.groups[group])

    return talk
