"""The inbox in a real Chromium."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from bot.overrides import changes

MARKUP = "<img src=x onerror=alert(1)></pre><script>alert(2)</script><a href=//example.com>{{ 7*7 }}</a>"


def card(page, asked):
    return page.locator(f"#request-{asked.number}")


def button(within, words):
    return within.get_by_role("button", name=re.compile(f"{words}$"))


async def test_a_request_arrives_live_and_a_click_approves_it(nodgate, browse):
    await nodgate.start()
    page = await browse()
    await expect(page.get_by_text("Nothing is waiting")).to_be_visible()

    asked = await nodgate.ask("npm install", cwd="/srv/app", path=["nightly", "deployer"])

    for text in ("MEDIUM", "deployer", "Bash", "npm install", "nightly > deployer", "5 min"):
        await expect(card(page, asked)).to_contain_text(text)
    await expect(page).to_have_title("(1) Pending · nodgate")
    await expect(page.locator("#count")).to_have_text("1")

    await button(page, "Approve").click()

    assert (await nodgate.ended(asked))["status"] == "approved"
    await expect(card(page, asked)).to_contain_text("Approved by Ana")
    await expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    await expect(page).to_have_title("Pending · nodgate")


async def test_a_reason_outlives_an_arrival_and_reaches_the_agent(nodgate, browse):
    await nodgate.start()
    asked = await nodgate.ask()
    page = await browse()
    await button(page, "Deny with reason").click()
    await page.keyboard.type("Use the\nlock")

    await expect(card(page, await nodgate.ask("make"))).to_be_visible()
    await page.keyboard.type(" file")
    await button(card(page, asked), "Send the denial").click()

    await nodgate.ended(asked)
    details = await nodgate.details(asked)
    assert (details["status"], details["note"]) == ("denied", "Use the\nlock file")


async def test_a_decision_in_telegram_clears_the_page(nodgate, telegram, browse):
    await nodgate.start()
    asked = await nodgate.ask()
    page = await browse("ben")
    await expect(card(page, asked)).to_be_visible()

    await telegram.tap(telegram.users[0], await telegram.card(telegram.users[0]), "Approve")

    await expect(page.get_by_text("Nothing is waiting")).to_be_visible()


async def test_no_button_moves_under_the_pointer(nodgate, browse):
    await nodgate.start()
    first, second = await nodgate.ask("make one"), await nodgate.ask("make two")
    page = await browse()
    approve = button(card(page, second), "Approve")
    await approve.hover()
    place = await approve.bounding_box()

    await nodgate.decide(first, who="ben")
    await expect(card(page, await nodgate.ask("rm -rf /"))).to_be_visible()
    await expect(card(page, first)).to_contain_text("Approved by Ben")
    await asyncio.sleep(2)  # longer than an ended card stays

    assert await approve.bounding_box() == place
    await page.mouse.move(0, 0)
    await expect(card(page, first)).to_have_count(0)


async def test_on_a_touch_screen_an_ended_card_keeps_its_place_while_others_wait(nodgate, browse):
    await nodgate.start()
    first, second = await nodgate.ask("make one"), await nodgate.ask("make two")
    page = await browse(has_touch=True, is_mobile=True)
    approve = button(card(page, second), "Approve")
    place = await approve.bounding_box()

    await button(card(page, first), "Deny").tap()
    await expect(card(page, first)).to_contain_text("Denied by Ana")
    await asyncio.sleep(2)  # longer than an ended card stays

    assert await approve.bounding_box() == place
    await approve.tap()
    await expect(page.get_by_text("Nothing is waiting")).to_be_visible()


async def test_a_button_that_has_just_appeared_ignores_the_pointer(nodgate, browse):
    await nodgate.start()
    page = await browse()
    await page.evaluate("""() => {
        window.hit = new Promise((resolve) => new MutationObserver(() => {
            const { x, y } = document.querySelector("button.approve").getBoundingClientRect();
            resolve(document.elementFromPoint(x + 20, y + 20).tagName);
        }).observe(document.querySelector("#cards"), { childList: true }));
    }""")

    await nodgate.ask()

    assert await page.evaluate("() => window.hit") == "DIV"


async def test_markup_in_a_call_stays_text_on_every_page(nodgate, browse):
    await nodgate.start()
    page = await browse()
    claims = {"agent_reasoning": MARKUP, "cwd": MARKUP, "session_id": MARKUP, "path": [MARKUP]}
    choices = [{"id": "go", "label": MARKUP[:40], "approves": True}]
    arguments = {MARKUP: f"{MARKUP}\n\u202egnp.exe"}
    asked = await nodgate.ask(tool=MARKUP, server="<b>", arguments=arguments, choices=choices, **claims)
    await expect(card(page, asked).locator("pre")).to_have_text(f"{MARKUP}\n⟨U+202E⟩gnp.exe")
    foreign = page.locator("main :is(img, script, b, a[href*='example.com/'], a[href^='//'])")
    await expect(foreign).to_have_count(0)
    await nodgate.decide(asked, "deny", note=MARKUP)
    await expect(card(page, asked).locator(".state")).to_contain_text(MARKUP)

    for path in ("/history", f"/requests/{asked.number}", "/activity", "/agents"):
        await page.goto(nodgate.url + path)
        await expect(page.locator("main")).to_contain_text(MARKUP[:30])
        await expect(foreign).to_have_count(0)


async def test_the_keyboard_alone_answers_and_a_letter_alone_does_not(nodgate, browse):
    await nodgate.start()
    first, second = await nodgate.ask("make one"), await nodgate.ask("make two")
    page = await browse()

    await page.keyboard.type("jjka")
    await expect(button(card(page, first), "Approve")).to_be_focused()
    assert await nodgate.status(first) == "pending"
    await page.keyboard.press("Enter")
    await expect(card(page, first)).to_have_count(0)
    await expect(page.locator("main")).to_be_focused()
    await page.keyboard.type("j\nrjust ask")
    await page.keyboard.press("Control+Enter")

    assert (await nodgate.ended(first))["status"] == "approved"
    await nodgate.ended(second)
    assert (await nodgate.details(second))["note"] == "just ask"


@pytest.mark.parametrize("draft", ["Not on a Friday", ""])
async def test_typing_on_while_a_card_ends_decides_nothing_and_keeps_the_draft(nodgate, browse, draft):
    await nodgate.start()
    asked, force_push = await nodgate.ask("make one"), await nodgate.ask("git push --force")
    page = await browse()
    await page.clock.install()
    await page.reload()
    await button(card(page, asked), "Deny with reason").click()
    await page.mouse.move(0, 0)
    await page.keyboard.type(draft)

    await nodgate.decide(asked, who="ben")
    await expect(card(page, asked)).to_contain_text("Approved by Ben")
    await page.clock.run_for(60_000)
    await page.keyboard.type(", just a moment, ka\nja\n")
    await page.keyboard.press("Control+Enter")

    await expect(card(page, asked).get_by_text("ended while you were typing")).to_be_visible()
    await expect(card(page, asked).get_by_label("Your reason")).to_have_value(draft)
    await expect(card(page, asked).get_by_label("Your reason")).to_be_focused()
    assert await nodgate.status(force_push) == "pending"
    await button(card(page, asked), "Dismiss").click()
    await page.mouse.move(0, 0)
    await expect(card(page, asked)).to_have_count(0)
    await expect(page.locator("main")).to_be_focused()


async def test_words_typed_outside_a_field_decide_nothing(nodgate, browse):
    await nodgate.start()
    asked = await nodgate.ask("git push --force")
    page = await browse()

    await page.keyboard.type("just a bad plan\n")

    await expect(card(page, asked)).to_be_focused()
    await button(page, "Deny").click()
    await expect(card(page, asked)).to_contain_text("Denied by Ana")


async def test_an_answer_that_comes_too_late_is_shown_as_refused(nodgate, browse):
    await nodgate.start()
    asked = await nodgate.ask()
    page = await browse()

    async def overtaken(route):
        await nodgate.decide(asked, who="ben")
        await route.continue_()

    await page.route("**/decision", overtaken)
    await button(page, "Deny").click()

    await expect(card(page, asked).get_by_role("alert")).to_have_text("Too late: ✅ Approved by Ben")


async def test_the_page_catches_up_after_a_restart(nodgate, browse):
    await nodgate.start()
    before = await nodgate.ask("make one")
    page = await browse()

    await nodgate.stop()
    await expect(page.locator("#offline")).to_be_visible()
    await nodgate.start()
    await nodgate.decide(before)
    after = await nodgate.ask("make two")

    await expect(card(page, after)).to_be_visible()
    await expect(card(page, before)).to_have_count(0)
    await expect(page.locator("#offline")).to_be_hidden()


async def test_the_timeline_and_an_agents_page_follow_changes(nodgate, browse):
    await nodgate.start()
    asked = await nodgate.ask()
    page = await browse()
    await page.goto(f"{nodgate.url}/requests/{asked.number}")
    await nodgate.decide(asked, who="ben")
    await expect(page.locator(".timeline")).to_contain_text("Ben answered")

    await page.goto(f"{nodgate.url}/agents")
    nodgate.write(lambda tx, _: changes.pause(tx, "deployer", "ben"))
    await button(page, "Resume").click()

    await expect(button(page, "Pause")).to_be_visible()


async def test_the_cookie_alone_changes_nothing(nodgate, browse, visitor):
    await nodgate.start()
    asked = await nodgate.ask()
    page = await browse()
    other_port = await visitor(None)
    other_port.http.cookie_jar.update_cookies(
        {it["name"]: it["value"] for it in await page.context.cookies()}
    )
    other_port.csrf = await page.locator("[name=csrf]").first.get_attribute("value")

    assert (await other_port.answer(asked)).status == 403
    assert await nodgate.status(asked) == "pending"


async def test_signing_out_in_one_tab_empties_the_other(nodgate, browse):
    await nodgate.start()
    page = await browse()
    async with page.expect_popup() as opened:
        await page.evaluate("() => { open('/history') }")

    await button(await opened.value, "Sign out").click()

    await expect(page.get_by_text("You are signed out")).to_be_visible()


async def test_a_browser_without_scripts_can_deny_with_a_reason(nodgate, browse):
    await nodgate.start()
    asked = await nodgate.ask()
    page = await browse(java_script_enabled=False)

    await page.get_by_label("Your reason").fill("Not today")
    await button(page, "Send the denial").click()

    await expect(card(page, asked)).to_contain_text("Denied by Ana · Not today")


async def test_every_page_fits_a_phone(nodgate, browse):
    await nodgate.start()
    asked = await nodgate.ask(tool="t" * 120, arguments={"k" * 200: "v" * 900}, session_id="s" * 100)
    await nodgate.decide(await nodgate.ask("make " + "x" * 500))
    page = await browse(viewport={"width": 340, "height": 700})

    for path in ("", "history", f"requests/{asked.number}", "activity", "agents", "admin"):
        await page.goto(f"{nodgate.url}/{path}")
        assert await page.evaluate("() => document.documentElement.scrollWidth") <= 340, path
