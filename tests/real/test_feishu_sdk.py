"""The fake Feishu, which the adapter is tested on, must also satisfy Feishu's own SDK."""

import base64
import gzip
import json

from yarl import URL

from adapters.content import Button, Card, Code
from adapters.feishu import cards
from adapters.feishu.frames import Frame
from adapters.feishu.registration import NEEDS
from tests.fakes.chat import eventually
from tests.fakes.feishu import SERVICE_ID
from tests.real.sdks import HERE, INSTALLED, running


async def test_the_official_sdk_works_on_the_fake(open_chat):
    fake = await open_chat("feishu")
    bot, ana, group = fake.add_bot(), fake.users[0], fake.groups[0]
    fake.enforce_rates, fake.piece_size = False, 200
    card = Card("Run", (Code("npm install"),), ((Button("Approve", "a:1"),),))
    content = cards.to_json(cards.render(card, private=True, open_ids={}))
    script = INSTALLED / "feishu-sdk/bin/python", HERE / "feishu_bot.py"
    async with running(*script, fake.url, ana, group, content, json.dumps(NEEDS)) as report:
        addons = URL((await report())["link"]).query["addons"]
        assert gzip.decompress(base64.urlsafe_b64decode(addons + "==")).decode() == cards.to_json(NEEDS)
        fake.scan(bot)

        assert await report() == {"open_id": fake.open_id(bot, ana), "in_chat": True, "refusal": 230002}
        post, file, image = fake.posts
        assert (post.text, post.edits, file.file, image.file) == ("npm ci", 1, b"ls", b"\x89PNG")

        await fake.tap(ana, post, "Approve")
        assert await report() == {"user": ana, "value": {"data": "a:1", "private": True}, "message": post.id}
        assert fake.whispers == [(ana, "Not you")]

        await fake.say(ana, group, "yes", reply_to=post)
        text = json.dumps({"text": "@_user_1 yes"})
        assert await report() == {"user": ana, "content": text, "parent": post.id, "mentions": [bot.id]}
        assert (await eventually(lambda: fake.pings))[0] == Frame.ping(SERVICE_ID)
