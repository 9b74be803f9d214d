import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.risk.personal import scan
from tests.risk.strategies import json_values


@pytest.mark.parametrize(
    ("value", "masked", "kind"),
    [
        ("write to maria.lopez@example.com.", "write to m••••@example.com.", "e-mail"),
        ({"to": ["maria.lopez@example.com"]}, {"to": ["maria.lopez@example.com"]}, "e-mail"),
        ({"command": "python3 cleanup@prod.py"}, {"command": "python3 cleanup@prod.py"}, "e-mail"),
        (
            {"amount": 4111111111111111, "n": 4111111111111111},
            {"amount": 4111111111111111, "n": "••••1111"},
            "card",
        ),
        ({"maria@example.com": 1}, {"m••••@example.com": 1}, "e-mail"),
        ("邮箱是maria@example.com，谢谢", "邮箱是m••••@example.com，谢谢", "e-mail"),
        ("call +49 30 901820", "call +49••••1820", "phone"),
        ("call +1 (415) 555-2671 today", "call +1••••2671 today", "phone"),
        ({"phone_number": "(415) 555-2671"}, {"phone_number": "••••2671"}, "phone"),
        ("手机13812345678，请回电", "手机138••••5678，请回电", "phone"),
        ({"note": "call 186 1234 5678"}, {"note": "call 186••••5678"}, "phone"),
        ({"contact": 15912345678}, {"contact": "159••••5678"}, "phone"),
        ("pay with 4111 1111 1111 1111 now", "pay with ••••1111 now", "card"),
        ({"card": 5555555555554444}, {"card": "••••4444"}, "card"),
        ("to DE89 3704 0044 0532 0130 00 EUR", "to DE••••3000 EUR", "IBAN"),
        ("to GB82WEST12345698765432", "to GB••••5432", "IBAN"),
        ("SSN 536-90-4399", "SSN ••••4399", "national id"),
        ("身份证11010519491231002X", "身份证••••002X", "national id"),
    ],
)
def test_personal_data_is_flagged_and_enough_is_kept_to_judge_it(value, masked, kind):
    assert scan(value) == (masked, (kind,))


@pytest.mark.parametrize(
    "value",
    [
        "order 4155552671 at 1735689600000, invoice 4111111111111112",
        "git clone git@github.com:a/b.git && npm i react@18.2.0",
        "订单号：13812345678, gh run view 18612345678, 12012345678",
        {"order_id": "13812345678"},
        "ssh deploy@prod.example.com uptime",
        "postgres://app@db.example.com/shop",
        "2027-01-04T10:00:00+01:00, +12.3456789, logo@2x.png",
        {"amount": 250000, "chat_id": 4111111111111111},
    ],
)
def test_numbers_and_logins_that_are_not_personal_are_left_alone(value):
    masked, kinds = scan(value)
    assert masked is value
    assert kinds == ()


pieces = st.lists(st.sampled_from(["ana", "@example.com", "+49", "4111", " ", "-", "DE89", "\ud800", "٣"]))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(json_values(pieces.map("".join)))
def test_any_json_changes_exactly_when_something_is_found(value):
    masked, kinds = scan(value)
    assert (masked is value) == (not kinds)
