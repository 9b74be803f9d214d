import asyncio
import json
import signal

import pytest
from mcp import Client, StdioServerParameters

from tests.fakes.chat import eventually
from tests.harness import NODGATE

CALLER = {"agent": "deployer", "instance": None, "person": "ben"}


def environment(nodgate):
    token = nodgate.token(person="ben")
    return {"HOME": str(nodgate.folder), "NODGATE_URL": nodgate.url, "NODGATE_TOKEN": token}


def connect(nodgate, mode="auto"):
    server = StdioServerParameters(command=NODGATE, args=["mcp", "serve"], env=environment(nodgate))
    return Client(server, mode=mode)


async def use(client, tool, **arguments):
    """The data, or the error, from an answer that is checked for its form."""
    result = await client.call_tool(tool, arguments)
    answer = result.structured_content
    part = "data" if answer["ok"] else "error"
    assert (
        answer
        == json.loads(result.content[0].text)
        == {"ok": not result.is_error, "caller": CALLER, part: answer[part]}
    )
    return answer[part]


async def with_status(nodgate, status):
    async def found():
        return (await nodgate.call("GET", f"/v1/requests?status={status}"))["items"]

    return (await eventually(found))[0]


async def test_the_real_client_takes_a_flow_from_discovery_to_its_webhook(nodgate, chat, receiver, jump_host):
    await nodgate.start(flows={"jump-host": jump_host})
    ana = chat.users[0]
    async with connect(nodgate) as client:
        (flow,) = (await use(client, "list_flows"))["items"]
        assert (await use(client, "get_flows", names=[flow["name"]]))["items"] == [flow]
        form = {"flow": flow["name"], "fields": {"user": "bob", "group": "ops"}, "reason": "New on call"}

        undeclared = await use(client, "submit_run", **form | {"fields": {"user": "bob", "shell": "zsh"}})
        first = await use(client, "submit_run", **form)
        form["confirm_text"] = first["confirm_text"]
        altered = await use(client, "submit_run", **form | {"fields": {"user": "bob", "group": "dev"}})
        assert (undeclared["code"], altered["code"]) == ("undeclared_field", "confirmation_mismatch")
        assert (await use(client, "find_runs"))["items"] == []

        run = await use(client, "submit_run", **form)
        card = await chat.card(ana, "Jump host account for bob")
        await nodgate.restart()
        assert await use(client, "submit_run", **form) == run
        assert (await use(client, "get_run", id=run["id"]))["waiting_for"] == ["ana"]

        await chat.tap(ana, card, "Approve")

        secret = (await nodgate.cli("webhook", "secret", "jump-host")).out.strip()
        data = (await receiver.delivery()).verified(secret)["data"]
        assert (data["fields"], data["requester"], data["decided_by"]) == (form["fields"], "ben", "ana")
        status = await use(client, "get_run", id=run["id"], include=["events", "messages"])
        assert (status["status"], status["votes"][0]["person"], status["messages"]) == ("approved", "ana", [])
        assert "request.approved" in [event["type"] for event in status["events"]]
        assert [it["id"] for it in (await use(client, "find_runs", flow="jump-host"))["items"]] == [run["id"]]
        assert len(receiver.deliveries) == 1


async def test_runs_are_found_across_flows_and_withdrawn_and_no_tool_decides(nodgate, jump_host):
    await nodgate.start(flows={"jump-host": jump_host, "vpn": jump_host})
    async with connect(nodgate, "legacy") as client:
        listed = (await client.list_tools()).tools
        for flow in ("jump-host", "vpn", "jump-host"):
            form = {"flow": flow, "fields": {"user": "bob"}}
            text = (await use(client, "submit_run", **form))["confirm_text"]
            run = await use(client, "submit_run", **form, confirm_text=text)
        await nodgate.ask()
        text = (await use(client, "withdraw_run", id=run["id"]))["confirm_text"]
        await use(client, "withdraw_run", id=run["id"], confirm_text=text)

        page = await use(client, "find_runs", limit=2)
        rest = await use(client, "find_runs", limit=2, cursor=page["next_cursor"])

        found = [(it["number"], it["status"]) for it in page["items"] + rest["items"]]
        assert (found, rest["next_cursor"]) == ([(3, "cancelled"), (2, "pending"), (1, "pending")], None)
        assert (await use(client, "valid_values"))["risks"] == ["low", "medium", "high"]
        assert (await use(client, "find_runs", status="done"))["code"] == "invalid_filter"
        assert (await use(client, "submit_run", **form, requester="ana"))["code"] == "invalid_arguments"
        assert (await use(client, "get_run", id="x/decision?"))["code"] == "request_not_found"
        assert (await use(client, "approve", id=run["id"]))["code"] == "unknown_tool"
    writing = {tool.name for tool in listed if not tool.annotations.read_only_hint}
    assert writing == {"submit_run", "withdraw_run", "ask_person"}


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_question_waits_for_a_person_and_cancelling_it_takes_it_back(nodgate, mode):
    await nodgate.start()
    async with connect(nodgate, mode) as client:
        for choice, note in (("approve", None), ("deny", "Not today")):
            asking = asyncio.create_task(use(client, "ask_person", question="Publish?"))
            await nodgate.decide(await with_status(nodgate, "pending"), choice, note=note)
            answer = await asking
            assert (answer["approved"], answer["note"]) == (choice == "approve", note)

        asking = asyncio.create_task(use(client, "ask_person", question="Archive?"))
        request = await with_status(nodgate, "pending")
        asking.cancel()

        assert (await with_status(nodgate, "cancelled"))["id"] == request["id"]


async def test_a_question_with_choices_gives_the_answer_and_approves_nothing(nodgate):
    await nodgate.start()
    async with connect(nodgate, "auto") as client:
        asking = asyncio.create_task(use(client, "ask_person", question="Where?", choices=["eu", "us"]))
        await nodgate.decide(await with_status(nodgate, "pending"), "us")
        answer = await asking
    assert (answer["status"], answer["answer"], answer["approved"]) == ("answered", "us", False)


@pytest.mark.parametrize("how", ["closed", "terminated"])
async def test_a_client_that_goes_away_leaves_no_question_open(nodgate, how):
    await nodgate.start()
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        NODGATE, "mcp", "serve", env=environment(nodgate), stdin=pipe, stdout=pipe, stderr=pipe
    )
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    for message in (
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "ask_person", "arguments": {"question": "Go?"}}},
    ):
        process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    request = await with_status(nodgate, "pending")

    process.stdin.close() if how == "closed" else process.send_signal(signal.SIGTERM)

    await process.wait()
    assert await nodgate.status(request) == "cancelled"
    assert await process.stderr.read() == b""


async def test_a_bad_token_is_an_answer_that_says_what_to_do(nodgate):
    await nodgate.start()
    env = environment(nodgate) | {"NODGATE_TOKEN": "wrong"}
    async with Client(StdioServerParameters(command=NODGATE, args=["mcp", "serve"], env=env)) as client:
        answer = (await client.call_tool("list_flows")).structured_content
    assert (answer["ok"], answer["caller"], answer["error"]["code"]) == (False, None, "invalid_token")
    assert "NODGATE_TOKEN" in answer["error"]["message"]
