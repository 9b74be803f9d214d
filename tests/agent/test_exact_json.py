import json

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.agent.verbatim_json import dumps, fingerprint, loads

NUMBERS = st.from_regex(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,30})?([eE][-+]?[0-9]{1,4})?", fullmatch=True)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None)
@given(NUMBERS)
def test_a_number_keeps_every_character(text):
    assert dumps(loads(f"[{text}]")) == f"[{text}]".encode()


@settings(derandomize=True, deadline=None)
@given(VALUES)
def test_a_value_comes_out_equal_and_on_one_line(value):
    written = dumps(loads(json.dumps(value, indent=1)))
    assert json.loads(written) == value
    assert len(written.splitlines()) == 1


def test_half_a_surrogate_pair_stays_an_escape():
    assert dumps(loads(rb'"\ud83d"')) == rb'"\ud83d"'


def test_a_fingerprint_ignores_the_order_of_keys_but_no_digit():
    assert fingerprint(loads('{"a":0.1,"b":2}')) == fingerprint(loads('{"b":2,"a":0.1}'))
    assert fingerprint(loads("0.1")) != fingerprint(loads("0.10000000000000000001"))
