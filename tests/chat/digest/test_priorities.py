"""What a reader with thirty seconds must not miss."""

import pytest
from PIL import ImageFont

from bot.chat.digest import chart, send_if_due
from bot.presentation.language import translator
from tests.chat.digest.steps import digests, go_to, queued, send, settle
from tests.fakes.chat import eventually

DAY = 86400


def refund(amount, order=1, currency="EUR"):
    return {"tool": "refund", "arguments": {"order": order, "amount": amount, "currency": currency}}


@pytest.mark.on_both_databases
async def test_large_sums_lead_and_every_sum_is_added_up(nodgate, telegram, clock):
    free = {"tool": "refund", "when": {"amount": {"at_most": 5}}, "ignore": ["order", "currency"]}
    rules = [{**free, "risk": "low", "ask": "never"}]
    channels = {"board": {"telegram": telegram.groups[1], "cards": False}}
    await nodgate.start({"rules": rules, "channels": ["board"], "limits": {"minute": 99}}, channels=channels)
    for order in (1, 2):
        await settle(nodgate, "", **refund(4800, order))
    missed = await nodgate.ask(**refund(4800, 3), timeout="1m")
    for amount in range(12, 26):
        await settle(nodgate, "", **refund(amount))
    await settle(nodgate, "", **refund(2.5e2, currency="usd"))
    await settle(nodgate, "pm2 restart app")
    await nodgate.ask(**refund(4.5))
    await nodgate.decide(await nodgate.ask(**refund(900)), "deny", note="Only 600")
    clock.advance(61)
    await nodgate.ended(missed)
    text = (await send(nodgate, telegram, telegram.groups[1])).text

    assert "Missed, as nobody answered: 1\n🔴 #3 · 4,800 EUR refund · order: 3" in text
    assert "approvals: 19\n🔴 #1, #2 · 2 × 4,800 EUR refund · Ana\n" in text
    assert "pm2 restart app" in text and "amount: 12," not in text and "and 13 more" in text
    assert (
        "EUR: 9,859 approved, 900 denied, 4,800 expired, 4.50 allowed automatically\nUSD: 250 approved"
        in text
    )
    assert "900 EUR" in text and "Ana: Only 600" in text


@pytest.mark.on_both_databases
async def test_a_group_counts_only_what_is_routed_to_it_and_all_of_that(nodgate, telegram):
    elsewhere = [{"tool": tool, "channels": ["telegram"]} for tool in ("refund", "Read")]
    await nodgate.start({"channels": ["telegram-group"], "rules": elsewhere})
    await settle(nodgate, "", **refund(4800))
    await nodgate.ask(tool="Read", arguments={"file_path": "salaries.csv"})
    await settle(nodgate, "npm install")
    for _ in range(3):
        await nodgate.ask("ls")

    text = (await send(nodgate, telegram, telegram.groups[0])).text
    assert "deployer: 1 approved, 3 allowed automatically" in text and "EUR" not in text
    assert "deployer: 2 approved, 4 allowed automatically" in (await send(nodgate, telegram)).text


async def test_an_automatic_denial_gives_its_reason_once(nodgate, telegram):
    await nodgate.start({"rules": [{"tool": "drop", "deny": True, "message": "Ask the DBA"}]})
    for _ in range(5):
        await nodgate.ask(tool="drop")
    text = (await send(nodgate, telegram)).text
    assert "Denied: 5" in text and "5 × drop" in text and text.count("Ask the DBA") == 1
    assert "tell the user" not in text


@pytest.mark.parametrize("in_group", [False, True])
async def test_the_day_is_set_against_a_usual_one_and_the_week_covers_them_all(
    nodgate, telegram, clock, in_group
):
    await nodgate.start({"channels": ["telegram-group"]})
    for cards in (2, 9, 2, 5):
        clock.advance(DAY + 1800)
        for number in range(cards):
            await settle(nodgate, f"npm install p{number}")
    ana = telegram.users[0]
    where = telegram.groups[0] if in_group else ana
    assert "Asked a person: 5 of 5\nA usual day has 2." in (await send(nodgate, telegram, where)).text
    await telegram.say(ana, where, "/digest week")
    await telegram.post(where, "Asked a person: 18 of 18")
    await telegram.say(ana, where, "/digest month")
    await telegram.post(where, "Send /digest or /digest week.")


async def test_a_weekly_digest_comes_beside_the_daily_one(nodgate, telegram, clock):
    nodgate.configure(timezone="Europe/Berlin", digest={"at": "09:00", "weekly": "Monday 10:00"})
    go_to(clock, "2030-06-02 12:00")
    with nodgate.open() as app:
        for _ in range(48):
            await send_if_due(app)
            clock.advance(3600)
        assert queued(app) == ["06-03 09:00+0200", "06-03 10:00+0200", "06-04 09:00+0200"]
    nodgate.store(nodgate.bots["telegram"].secrets)
    await nodgate.start()
    assert any("05-27 10:00 to 06-03 10:00" in it.text for it in await digests(telegram, 2))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_bundled_font_draws_every_word_of_the_chart(language):
    words = ["Requests per day", "Requests per hour", "0123456789,:-–·/_", *(it.title for it in chart.PANELS)]
    words += [label for panel in chart.PANELS for label, _ in panel.results.values()]
    font = ImageFont.truetype(chart.FONT, 20)
    missing = bytes(font.getmask("\U0010ffff"))
    assert [
        it
        for it in "".join(map(translator(language), words)).replace(" ", "")
        if bytes(font.getmask(it)) == missing
    ] == []


async def test_a_question_that_nobody_answered_is_among_the_missed(nodgate, telegram, clock):
    await nodgate.start()
    await nodgate.call("POST", "/v1/questions", {"question": "Which one?", "text": True, "timeout": "1m"})
    card = await telegram.card(telegram.users[0])
    clock.advance(61)
    await eventually(lambda: "Expired" in card.text)
    text = (await send(nodgate, telegram)).text
    assert "Missed, as nobody answered: 1" in text and "Which one?" in text
