"""A bot on lark-oapi: creates its app by QR code, makes each call that nodgate makes, then listens."""

import io
import json
import sys

import lark_oapi as lark
from lark_oapi.api.contact.v3 import GetUserRequest
from lark_oapi.api.im import v1 as im
from lark_oapi.event.callback.model.p2_card_action_trigger import P2CardActionTriggerResponse

url, user, group, card, needs = sys.argv[1:]


def report(**facts):
    print(json.dumps(facts), flush=True)


def built(kind, body=None, **fields):
    builder = kind.builder()
    for name, value in (fields | ({"request_body": body} if body else {})).items():
        builder = getattr(builder, name)(value)
    return builder.build()


def data(response):
    assert response.success(), (response.code, response.msg)
    return getattr(response, "data", None)


def send(kind, content, to=user):
    body = built(im.CreateMessageRequestBody, receive_id=to, msg_type=kind, content=content)
    return api.im.v1.message.create(built(im.CreateMessageRequest, body, receive_id_type="union_id"))


def tapped(tap):
    event = tap.event
    report(user=event.operator.union_id, value=event.action.value, message=event.context.open_message_id)
    return P2CardActionTriggerResponse({"toast": {"type": "warning", "content": "Not you"}})


def heard(received):
    message, sender = received.event.message, received.event.sender
    mentions = [it.id.open_id for it in message.mentions]
    report(
        user=sender.sender_id.union_id, content=message.content, parent=message.parent_id, mentions=mentions
    )


app = lark.register_app(
    lambda qr: report(link=qr["url"]), domain=url, lark_domain=url, addons=json.loads(needs)
)
credentials = app["client_id"], app["client_secret"]
api = lark.Client.builder().app_id(credentials[0]).app_secret(credentials[1]).domain(url).build()

message_id = data(send("interactive", card)).message_id
change = built(im.PatchMessageRequestBody, content=card.replace("npm install", "npm ci"))
data(api.im.v1.message.patch(built(im.PatchMessageRequest, change, message_id=message_id)))
file = built(im.CreateFileRequestBody, file_type="stream", file_name="call.txt", file=io.BytesIO(b"ls"))
data(
    send(
        "file",
        json.dumps({"file_key": data(api.im.v1.file.create(built(im.CreateFileRequest, file))).file_key}),
    )
)
image = built(im.CreateImageRequestBody, image_type="message", image=io.BytesIO(b"\x89PNG"))
image_key = data(api.im.v1.image.create(built(im.CreateImageRequest, image))).image_key
data(send("image", json.dumps({"image_key": image_key})))
report(
    open_id=data(
        api.contact.v3.user.get(built(GetUserRequest, user_id=user, user_id_type="union_id"))
    ).user.open_id,
    in_chat=data(
        api.im.v1.chat_members.is_in_chat(built(im.IsInChatChatMembersRequest, chat_id=group))
    ).is_in_chat,
    refusal=send("interactive", card, "on_nobody").code,
)

handlers = lark.EventDispatcherHandler.builder("", "")
handlers = handlers.register_p2_card_action_trigger(tapped).register_p2_im_message_receive_v1(heard)
lark.ws.Client(*credentials, lark.LogLevel.ERROR, handlers.build(), domain=url, auto_reconnect=False).start()
