import pytest

from bot.config.errors import ConfigError
from bot.config.load import parse_config

ACCESS = {
    "title": "为 {user} 开通 {hosts}",
    "fields": {
        "user": {"label": "申请人", "required": True},
        "hosts": {"type": "list", "label": "主机", "required": True, "pattern": "[a-z0-9]+"},
        "ports": {"type": "list", "enum": [22, 443]},
        "sudo": {"type": "boolean", "label": "管理员权限"},
    },
    "approvers": ["ana", "ben"],
}
FIELDS = {"user": "bob", "hosts": ["web1", "db2"], "ports": [22], "sudo": False}


def submit(nodgate, fields, **more):
    return nodgate.call("POST", "/v1/flows/access/runs", {"fields": fields, **more})


async def test_the_form_names_each_label_and_what_a_list_holds(nodgate):
    await nodgate.start(flows={"access": ACCESS})
    fields = (await nodgate.call("GET", "/v1/flows/access"))["fields"]
    assert fields["user"] == {"type": "string", "required": True, "label": "申请人"}
    assert fields["ports"] == {"type": "list", "required": False, "enum": [22, 443], "items": "integer"}


async def test_each_item_of_a_list_is_checked(nodgate):
    await nodgate.start(flows={"access": ACCESS})
    for change, said in [
        ({"hosts": []}, "needs a value for: hosts"),
        ({"hosts": "web1"}, "`hosts` must be a JSON list"),
        ({"hosts": ["web1", "a;b"]}, "item 2 match the pattern"),
        ({"hosts": ["web1", ["db2"]]}, "item 2 be a JSON string"),
        ({"hosts": ["web1", None]}, "item 2 be a JSON string"),
        ({"ports": [22, 80]}, "item 2 be one of: 22, 443"),
        ({"user": ["bob"]}, "`user` must be a JSON string"),
    ]:
        refused = await submit(nodgate, FIELDS | change)
        assert (refused.status, said in refused["error"]["message"]) == (400, True), refused.text


async def test_people_read_labels_in_chinese_and_the_webhook_gets_names(nodgate, chat, receiver):
    await nodgate.start(flows={"access": ACCESS | {"webhook": receiver.url}}, language="zh")
    first = await submit(nodgate, FIELDS, reason="值班")
    assert first["summary"].splitlines() == [
        "发起流程 access：为 bob 开通 web1, db2",
        '  申请人："bob"',
        '  主机：["web1","db2"]',
        "  ports：[22]",
        "  管理员权限：否",
        '理由："值班"',
        "风险：高。审批人：ana、ben（需 1 人批准）。",
    ]
    run = await submit(nodgate, FIELDS, reason="值班", confirm_text=first["confirm_text"])
    card = await chat.card(chat.users[0], "为 bob 开通 web1, db2")
    assert "申请人: bob" in card.text and "主机" in card.text and "hosts" not in card.text
    withdrawal = await nodgate.call("POST", f"/v1/requests/{run['id']}/withdraw")
    assert withdrawal["summary"].startswith("撤回流程 access 的申请 #1：为 bob 开通")

    await nodgate.decide(run)

    assert (await receiver.delivery()).json["data"]["fields"] == FIELDS


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ("{a: {label: b}, b: string}", "two fields under one name"),
        ("{a: {type: string, items: integer}}", "for lists only"),
        ("{a: {items: list}}", "cannot be"),
        ("{a: {items: integer, pattern: x}}", "for strings only"),
    ],
)
def test_a_mistake_in_a_field_is_named(fields, said):
    top = "people: {ana: {}}\nagents: {a: {approvers: [ana]}}\n"
    with pytest.raises(ConfigError, match=said):
        parse_config(f"{top}flows:\n  f: {{approvers: [ana], fields: {fields}}}\n")
