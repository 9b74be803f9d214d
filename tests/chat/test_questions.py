"""A question, from the agent's side and from a chat."""

import pytest

from tests.chat.commands.conftest import talk  # noqa: F401
from tests.fakes.chat import eventually

REGIONS = {"question": "Deploy where?", "choices": ["Europe", "America", "Asia"]}
TOKEN = "ghp_" + "aB3dE6gH9" * 4


def ask(nodgate, **body):
    return nodgate.call("POST", "/v1/questions", body)


def get(nodgate, asked, wait=20):
    return nodgate.call("GET", f"/v1/questions/{asked['id']}?wait={wait}s")


def answer(nodgate, asked, who="ana", **body):
    return nodgate.call("POST", f"/v1/requests/{asked['id']}/decision", body, who=who)


async def test_a_tap_answers_a_question(nodgate, chat):
    await nodgate.start()
    asked = await ask(nodgate, **REGIONS)
    assert (asked.status, asked["status"], asked["answer"]) == (201, "pending", None)

    await chat.tap(chat.users[0], await chat.card(chat.users[0], "Deploy where?"), "America")

    ended = await get(nodgate, asked)
    assert (ended["status"], ended["answer"], ended["answered_by"]) == ("answered", "America", "ana")
    await chat.post(chat.users[0], "Answered by Ana: America")


async def test_several_picks_count_only_once_they_are_sent(nodgate, chat, talk):  # noqa: F811
    await nodgate.start()
    asked, ana = await ask(nodgate, **REGIONS, multiple=True), talk("ana")
    card = await chat.card(ana.chat)

    await ana.tap(card, "Send")
    for region in ("Asia", "America", "Europe", "America"):
        await ana.tap(card, region)
    assert (await get(nodgate, asked, 0))["status"] == "pending"
    await ana.tap(card, "Send")

    assert (await get(nodgate, asked))["answer"] == ["Europe", "Asia"]


async def test_nobody_sends_another_persons_picks(nodgate, telegram):
    await nodgate.start({"channels": ["telegram-group"]})
    asked = await ask(nodgate, **REGIONS, multiple=True)
    card = await telegram.card(telegram.groups[0])

    for user, words in ((0, "Europe"), (1, "Asia"), (0, "Send")):
        await telegram.tap(telegram.users[user], card, words)

    assert (await get(nodgate, asked))["answer"] == ["Europe"]


@pytest.mark.parametrize("text", ["Aurora, I think", "no"])
async def test_an_answer_can_be_typed(nodgate, chat, text):
    await nodgate.start()
    asked = await ask(nodgate, question="What is it called?")

    await chat.give_reason(chat.users[0], await chat.card(chat.users[0]), text, "Type an answer")

    ended = await get(nodgate, asked)
    assert (ended["status"], ended["answer"]) == ("answered", text)


@pytest.mark.parametrize(
    ("body", "reply", "expected"),
    [
        (REGIONS, "asia", "Asia"),
        (REGIONS, "2", "America"),
        (REGIONS | {"multiple": True}, "3, 1", ["Europe", "Asia"]),
        (REGIONS | {"text": True}, "Mars", "Mars"),
        (REGIONS | {"text": True}, "no", "no"),
        ({"question": "How many?", "choices": ["3", "1", "5"]}, "1", "1"),
        ({"question": "How many?", "choices": ["3", "1", "5"]}, "2", None),
        (REGIONS, "yes", None),
        ({"question": "Which format?", "choices": ["JSON", "Text"]}, "let me think", None),
        (REGIONS, "1, 2", None),
    ],
)
async def test_a_reply_is_read_as_a_name_a_number_or_text(nodgate, telegram, talk, body, reply, expected):  # noqa: F811
    await nodgate.start()
    asked, ana = await ask(nodgate, **body), talk("ana")
    card = await telegram.card(ana.chat)
    await ana.settled()

    if expected is None:
        assert "Pick one of the choices" in await ana.said(reply, reply_to=card)
    else:
        await ana.type(reply, reply_to=card)

    assert (await get(nodgate, asked, 20 if expected else 0))["answer"] == expected


async def test_a_question_can_be_skipped_and_asked_again(nodgate, telegram):
    await nodgate.start()
    asked = await ask(nodgate, **REGIONS)
    await telegram.tap(telegram.users[0], await telegram.card(telegram.users[0]), "Skip")

    ended = await get(nodgate, asked)

    assert (ended["status"], ended["answer"]) == ("denied", None)
    assert (await ask(nodgate, **REGIONS))["status"] == "pending"


async def test_nothing_that_approves_calls_answers_a_question(nodgate, telegram):
    await nodgate.start(
        {"trust": 4, "rules": [{"tool": "Bash", "ask": "once"}, {"tool": "*", "ask": "never"}]}
    )
    context = {"turn_id": "t"}
    before = await ask(nodgate, **REGIONS, context=context)
    await telegram.card(telegram.users[0], "Deploy where?")
    await nodgate.ask("make", **context)
    await telegram.tap(telegram.users[0], await telegram.card(telegram.users[0], "make"), "Approve all")

    after = await ask(nodgate, **REGIONS, context=context)

    assert [(await get(nodgate, it, 0))["status"] for it in (before, after)] == ["pending", "pending"]
    assert (await nodgate.decide(after)).code == "unknown_choice"


@pytest.mark.on_both_databases
async def test_one_answer_is_enough_whatever_the_trust_and_quorum_and_it_approves_nothing(nodgate, receiver):
    strict = {"trust": 0, "quorum": {"low": 2}, "self_approval": False, "webhook": receiver.url}
    await nodgate.start(strict | {"rules": [{"tool": "*", "deny": True}]})
    token = nodgate.token(person="ana")
    asked = await nodgate.call("POST", "/v1/questions", REGIONS, token=token)

    assert (await answer(nodgate, asked, who="cy", answer="Asia")).status == 403
    assert (await answer(nodgate, asked, answer="Asia"))["status"] == "answered"

    assert (await nodgate.call("POST", f"/v1/requests/{asked['id']}/consume")).code == "request_not_found"
    assert (await nodgate.get(asked)).status == 404
    await eventually(lambda: [it for it in receiver.deliveries if it.json["data"]["answer"] == "Asia"])
    assert (await nodgate.cli("audit", "verify")).code == 0


async def test_an_answer_is_no_way_to_approve_a_call(nodgate):
    await nodgate.start()
    asked = await nodgate.ask(tool="review", choices=["approved", "rejected"])
    assert (await answer(nodgate, asked, answer="Approved")).status == 400
    assert (await nodgate.call("DELETE", f"/v1/questions/{asked['id']}")).status == 404
    assert await nodgate.status(asked) == "pending"


async def test_a_secret_in_a_choice_is_masked_for_people_and_whole_for_the_agent(nodgate, telegram):
    await nodgate.start()
    asked = await ask(
        nodgate, question=f"Use {TOKEN}?", choices=[f"Key {TOKEN}", {"label": "No", "description": TOKEN}]
    )
    card = await telegram.card(telegram.users[0])

    await telegram.tap(telegram.users[0], card, "Key")

    assert (await get(nodgate, asked))["answer"] == f"Key {TOKEN}"
    assert TOKEN not in f"{card} {await nodgate.details(asked, 'events')}"


@pytest.mark.strict
async def test_the_largest_question_reaches_every_messenger(nodgate, chat):
    await nodgate.start()
    options = [{"label": f"<b>{n}</b> " + "*x* " * 40, "description": "@all " * 400} for n in range(10)]
    await ask(nodgate, question="https://evil.example " * 900, choices=options, multiple=True, text=True)
    assert await chat.card(chat.users[0])


@pytest.mark.parametrize(
    "body",
    [
        {"question": " "},
        {"question": "Which?", "choices": ["A", "A"]},
        {"question": "Which?", "choices": list("ABCDEFGHIJK")},
        {"question": "Which?", "multiple": True},
        {"question": "Which?", "text": False},
        {"question": "Which?", "context": {"supersedes": "x"}},
    ],
)
async def test_a_question_that_cannot_be_answered_is_refused(nodgate, body):
    await nodgate.start()
    assert (await ask(nodgate, **body)).status == 400


async def test_a_tap_gives_its_own_option_whatever_the_options_are_called(nodgate, telegram):
    await nodgate.start()
    asked = await ask(nodgate, question="Which?", choices=["option-0", "option-1"])
    await telegram.tap(telegram.users[0], await telegram.card(telegram.users[0]), "option-0")
    assert (await get(nodgate, asked))["answer"] == "option-0"


async def test_the_routes_that_withdraw_calls_leave_a_question_alone(nodgate):
    await nodgate.start()
    asked = await ask(nodgate, **REGIONS)
    assert (await nodgate.call("DELETE", f"/v1/requests/{asked['id']}")).status == 404
    assert (
        await nodgate.call("POST", f"/v1/requests/{asked['id']}/desk", {"answer": "answered"})
    ).status == 404
    assert (await get(nodgate, asked, 0))["status"] == "pending"
