from decimal import Decimal

import pytest

from bot.requests.money import money_in


@pytest.mark.parametrize(
    ("arguments", "money"),
    [
        ({"order": 7, "amount": 4800, "currency": "eur"}, "4800 EUR"),
        ({"price": 3, "refundAmount": Decimal("12.50")}, "12.50"),
        ({"amount": "€4,800.00"}, "4800.00 EUR"),
        ({"amount_cents": 1250, "currency": "USD"}, "12.5 USD"),
        ({"amount_eur": 9}, "9 EUR"),
        ({"payment": {"amount": {"value": "9.99", "currency_code": "GBP"}}}, "9.99 GBP"),
        ({"金额": "300元"}, "300 CNY"),
        ({"amount": 5, "currency": "https://evil.example"}, "5"),
        ({"amount": "4.800,00"}, None),
        ({"amount": Decimal("1e999999")}, None),
        ({"amount": True}, None),
    ],
)
def test_an_amount_is_read_with_its_currency(arguments, money):
    assert money_in(arguments, financial=True) == money


def test_a_bare_number_is_money_only_in_a_financial_call():
    assert money_in({"amount": 3}, financial=False) is None
    assert money_in({"amount": 3, "currency": "EUR"}, financial=False) == "3 EUR"
