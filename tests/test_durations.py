import pytest

from bot.durations import for_protocol, seconds_in


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90s", 90), (" 5 Min ", 300), ("1h30m", 5400), ("1.5d", 129_600), ("2 weeks", 1_209_600), ("0s", 0)]
    + [(text, None) for text in ("", "5", "h", "-5m", "5 moons", "1h 30", "2027-01-31", "9" * 400 + "s")],
)
def test_a_length_of_time_is_read_as_people_write_it(text, seconds):
    assert seconds_in(text) == seconds


def test_a_number_alone_is_seconds_only_where_that_is_asked_for():
    assert seconds_in("25", bare_seconds=True) == seconds_in("25s", bare_seconds=True) == 25


def test_the_protocol_gets_the_largest_unit_that_is_exact():
    assert [for_protocol(it) for it in (0.2, 90, 120, 3 * 86400)] == ["1s", "90s", "2m", "72h"]
