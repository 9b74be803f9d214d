"""A call that is too long for its card goes ahead of it as a file."""

from storage import messages
from tests.fakes.chat import eventually

LONG = "npm install " + "x" * 9000


async def test_where_the_file_is_refused_the_card_can_only_deny(nodgate, slack):
    ana = slack.users[0]
    slack.refuses["files.getUploadURLExternal"] = "file_uploads_disabled"
    await nodgate.start()
    asked = await nodgate.ask(LONG)
    card = await slack.card(ana, "#1")
    assert list(card.buttons) == ["❌ Deny", "💬 Deny with reason"]
    assert any(f"{nodgate.url}/requests/1" in link for link in card.live)

    await slack.tap(ana, card, data=card.button("Deny").replace("deny", "approve"))
    await slack.say(ana, ana, "yes", reply_to=card)
    await slack.say(ana, ana, "/approve 1")
    await slack.say(ana, ana, "/approve all")
    await slack.tap(ana, await slack.card(ana, "then confirm"), "Approve")
    await nodgate.ask("npm install")
    await slack.tap(ana, await slack.card(ana, "#2"), "Approve all")

    assert await nodgate.status(asked) == "pending"
    await eventually(lambda: any("in the inbox" in text for _, text in slack.whispers))
    await slack.tap(ana, card, "Deny")
    assert await nodgate.status(asked) == "denied"


async def test_a_chat_that_refused_everything_gets_the_file_once_it_is_put_right(nodgate, chat, clock):
    await nodgate.start({"timeout": "1h"})
    chat.fail("forbidden", times=2)
    await nodgate.ask(LONG)

    await eventually(lambda: chat.posts[1:] or clock.advance(1))

    file, card = chat.posts
    assert file.file and card.button("Approve")


async def test_a_channel_that_is_readdressed_in_mid_upload_gets_the_file_too(nodgate, chat):
    old, new = chat.groups[:2]
    await nodgate.start({"channels": ["ops"]}, channels={"ops": {chat.name: old}})
    uploading, spoil = [], chat.spoil

    async def readdressing(request, bot, where, act):
        if where == old and not uploading:
            uploading.append(True)
            await nodgate.reconfigure({"channels": ["ops"]}, channels={"ops": {chat.name: new}})
            await eventually(lambda: nodgate.read(lambda tx, _: messages.of_request(tx, 1)[0].chat == new))
        return await spoil(request, bot, where, act)

    chat.spoil = readdressing
    await nodgate.ask(LONG)

    await chat.card(new)
    assert [bool(post.file) for post in chat.posts_in(new)] == [True, False]
