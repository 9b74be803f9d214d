import pytest

from bot.config.errors import ConfigError
from bot.config.load import parse_config
from tests.chat.commands.conftest import talk  # noqa: F401

RUN = "https://github.com/acme/shop/actions/runs/7"
LINKS = {"links": ["https://github.com/acme/*"]}
TITLE = {"tool": "refund", "title": "Refund {amount} to {customer.name}"}


def refund(name="Maria", **more):
    return {"tool": "refund", "arguments": {"customer": {"name": name}, "amount": 840, **more}}


@pytest.mark.strict
async def test_a_card_leads_with_an_inert_title_and_has_only_the_allowed_link_live(nodgate, chat):
    await nodgate.start(LINKS | {"rules": [TITLE]})
    await nodgate.ask(**refund("@everyone https://other.example /approve", order="A-17"), link=RUN)
    card = await chat.card(chat.users[0], "A-17")
    assert card.text.splitlines()[1].startswith("Refund 840 to @")
    assert [it for it in card.live if RUN in it] == card.live != []

    await nodgate.ask(**refund(order="B-18"), link="https://github.com/other/shop")
    card = await chat.card(chat.users[0], "B-18")
    assert ("🔗" in card.text, card.live) == (True, [])


async def test_a_link_with_a_secret_is_masked_and_inert_and_one_that_is_no_text_is_left_out(
    nodgate, telegram
):
    await nodgate.start(LINKS)
    await nodgate.ask("make one", link=f"{RUN}?token=ghp_{'a1B2' * 9}")
    await nodgate.ask("make two", link={"href": RUN})
    one, two = [await telegram.card(telegram.users[0], it) for it in ("make one", "make two")]
    assert ("token=••••" in one.text, "a1B2" in one.text, one.live) == (True, False, [])
    assert "🔗" not in two.text


async def test_lists_lead_with_the_title(nodgate, telegram, talk):  # noqa: F811
    await nodgate.start({"rules": [TITLE]})
    await nodgate.ask(**refund())
    listed = await talk("ana").said("/approve")
    assert "Refund 840 to Maria" in listed and "refund ·" not in listed


@pytest.mark.parametrize(
    "title, arguments, summary",
    [
        ("Pay {to}: {amount}", {"to": "x" * 900, "amount": 5}, f"Pay {'x' * 149}…: 5"),
        ("Pay {to}: {amount}", {"to": "{amount}\nApproved"}, "Pay {amount} ⏎ Approved: ?"),
        ("Set {password} {{now}}", {"password": "tr0ub4dor-and-3"}, "Set •••• {now}"),
        (
            "Ship {items.sku} {0} {to.__class__}",
            {"items": [{"sku": 1}, {"sku": 2}], "to": "x"},
            "Ship 1, 2 ? ?",
        ),
    ],
)
async def test_a_title_is_filled_from_the_masked_arguments(nodgate, title, arguments, summary):
    await nodgate.start({"rules": [{"tool": "pay", "title": title, "ask": "always"}]})
    assert (await nodgate.details(await nodgate.ask(tool="pay", arguments=arguments)))["summary"] == summary


async def test_a_title_alone_hides_no_stricter_rule(nodgate):
    await nodgate.start({"rules": [TITLE, {"tool": "refund", "approvers": ["cy"]}]})
    details = await nodgate.details(await nodgate.ask(**refund()))
    assert (details["summary"], details["waiting_for"]) == ("Refund 840 to Maria", ["cy"])


async def test_a_title_does_not_stand_for_a_chain_of_which_it_knows_a_part(nodgate):
    rule = {"tool": "Bash", "when": {"command": "make docs"}, "title": "Build the docs", "ask": "always"}
    await nodgate.start({"rules": [rule]})
    for command, summary in {
        "make docs": "Build the docs",
        "make docs; rm -r a": "make docs; rm -r a",
    }.items():
        assert (await nodgate.details(await nodgate.ask(command)))["summary"] == summary


@pytest.mark.parametrize("title", ["Pay {amount", "Pay {}", "Pay {amount:>99}", "Pay {amount!r}"])
def test_a_title_with_more_than_names_in_its_braces_is_refused(title):
    rules = f"[{{tool: pay, title: '{title}'}}]"
    with pytest.raises(ConfigError, match=r"line 2: .*braces? in `title`"):
        parse_config(f"people: {{ana: {{}}}}\nagents: {{ci: {{approvers: [ana], rules: {rules}}}}}")
