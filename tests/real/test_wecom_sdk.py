"""The fake WeCom, which the adapter is tested on, must also satisfy WeCom's own SDK.

That is the one for Node, since the one for Python cannot upload or open a socket without TLS.
"""

import json

from adapters.content import Button
from adapters.wecom import PLATFORM
from adapters.wecom.keypads import Keypad
from tests.fakes.chat import eventually
from tests.real.sdks import HERE, INSTALLED, running


async def test_the_official_sdk_works_on_the_fake(open_chat):
    fake = await open_chat("wecom")
    bot, ana = fake.add_bot(), fake.users[0]
    keypad = json.dumps(Keypad("#1 · npm install", [Button("Approve", "a:1")]).render("task-0"))
    script = INSTALLED / "node/bin/node", HERE / "wecom_bot.cjs", fake.url.replace("http", "ws", 1)
    env = {"NODE_PATH": str(INSTALLED / "wecom-sdk/node_modules")}
    async with running(*script, *bot.secrets.values(), ana, keypad, env=env) as report:
        assert await report() == {"refusal": 93006}
        file, post = fake.posts
        assert (file.file, post.text, post.buttons) == (b"x" * 1_200_000, "npm install", {"Approve": "a:1"})

        await fake.tap(ana, post, "Approve")
        assert await report() == {"card_type": "button_interaction", "event_key": "a:1", "task_id": "task-0"}
        assert fake.whispers == [(ana, "Not you")]

        await fake.say(ana, ana, "/status")
        assert await report() == {"user": ana, "text": "/status"}
        await eventually(lambda: [call for call in fake.calls if call[1] == "ping"])

        rival = PLATFORM.open(bot.secrets, fake.url)
        await rival.check_secrets()
        await rival.close()
        assert await report() == {"evicted": True}
