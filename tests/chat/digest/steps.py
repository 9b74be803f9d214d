"""What the digest's tests do again and again."""

from bot.chat import digest
from bot.requests import outbox
from tests.fakes.chat import eventually


async def send(nodgate, chat, where=None, agents=("deployer",)):
    where = where or chat.users[0]
    before = len(chat.posts_in(where, "Digest"))
    to = outbox.Address(chat.name, "", where)
    await nodgate.app.db.write(lambda tx: digest.post(tx, nodgate.app, to, agents))

    return (await eventually(lambda: chat.posts_in(where, "Digest")[before:]))[0]


async def settle(nodgate, command, choice="approve", who="ana", **more):
    asked = await nodgate.ask(command, **more)
    assert (await nodgate.decide(asked, choice, who)).status == 200
    return asked


async def run(nodgate, asked, outcome):
    assert (await nodgate.call("POST", f"/v1/requests/{asked['id']}/consume", {})).status == 200
    body = {"status": outcome, "note": "exit 3"}
    reply = await nodgate.call("POST", f"/v1/requests/{asked['id']}/outcome", body)
    assert reply.status == 200, reply.text
