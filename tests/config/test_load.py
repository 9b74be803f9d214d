import re
from dataclasses import replace
from datetime import datetime, time
from decimal import Decimal
from ipaddress import ip_network
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from bot.config.load import load_config, parse_config
from bot.config.model import Bounds, Digest, Field, Limits, Step
from bot.config.starter import STARTER

FULL = Path(__file__).with_name("full.yaml").read_text()


def meaning(config):
    return replace(config, text="", revision="")


def changed(old, new):
    assert old in FULL
    return parse_config(FULL.replace(old, new, 1))


def test_the_full_example_means_what_it_says():
    config = parse_config(FULL)
    agent = config.agents["deployer"]
    assert config.warnings == ()
    assert config.person_with("telegram", "1001").name == "ana"
    assert config.person_with("slack", "1001") is None
    assert config.groups["oncall"].accounts == {"slack": "S0ONCALL"}
    assert config.channels["phone"].quiet == (time(22), time(8))
    assert config.channels["ops"].limits.windows == ((20, 60), (500, 86400))
    assert config.channels["ops"].timezone == ZoneInfo("Europe/Berlin")
    assert (agent.timeout, agent.max_wait, agent.remind_after) == (3600, 7 * 86400, 600)
    assert agent.escalate == (Step(1800, ("ops",), ("oncall",)),)
    assert agent.limits.windows == ((10, 60), (300, 3600), (2000, 86400))
    assert (agent.limits.turn, agent.limits.channels) == (200, {"phone": Limits(hour=20)})
    assert agent.rules[1].when == {"amount": Bounds(above=Decimal(500))}
    assert (agent.rules[3].lasts, agent.rules[3].line) == (8 * 3600, 40)
    assert config.digest == Digest("0 9 * * *", ("phone",))
    assert config.flows["jump-host"].fields == {
        "user": Field(required=True),
        "group": Field(enum=("dev", "ops")),
    }


def test_what_is_left_out_has_its_default():
    config = parse_config("people: {ana: }\nagents: {a: {approvers: ana}}")
    agent = config.agents["a"]
    assert (agent.trust, agent.profile, agent.timeout, agent.self_approval) == (2, "balanced", 300, True)
    assert (agent.limits.windows, agent.limits.pending, agent.limits.turn) == ((), 100_000, None)
    assert (config.retention, config.digest, config.allow_webhooks) == (30 * 86400, None, ())


def test_the_starter_has_an_owner_who_approves_for_the_default_agent():
    config = parse_config(STARTER)
    assert config.people["owner"].admin
    assert config.agents["default"].approvers == ("owner",)
    assert config.agents["default"].limits.pending == 1000
    assert not config.channels
    assert not config.warnings


def test_the_starters_examples_work_once_they_are_uncommented():
    text = STARTER
    for section in ("people", "agents"):
        text = re.sub(rf"((?:#   .*\n)+)({section}:\n)", r"\2\1", text)
    config = parse_config(re.sub(r"(?m)^# (  |[a-z_]+:)", r"\1", text))
    assert len(config.agents["deployer"].rules) == 9
    assert config.flows["jump-host"].agents == ("default",)
    assert config.allow_webhooks == (ip_network("127.0.0.1"), ip_network("10.0.0.0/8"))
    assert not config.warnings


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ('"09:00"', "9:00"),
        ('"09:00"', "09:00"),
        ('"09:00"', "9 AM"),
        ('"09:00"', '"0 9 * * *"'),
        ("10m", "10 min"),
        ("10m", "600 Seconds"),
        ("timeout: 1h", "timeout: 0.5h 30m"),
        ("profile: balanced", "profile: Balanced"),
        ("admin: true", "admin: yes"),
        ("cards: false", "cards: No"),
        ("telegram: 1001", 'telegram: "1001"'),
        ("trust: 2", "trust: '2'"),
        ("owners: [ben]", "owners: ben"),
        ("finance: [ben]", "finance: ben"),
        ("[ana, ben]", "ana, ben"),
        ("[ana, ben]", "[ana, ben, ana]"),
        ("[external_write]", "External_Write"),
        ('"22:00-08:00"', "22:00 – 8:00"),
        ('"22:00-08:00"', "10pm to 8am"),
        ("Europe/Berlin", "europe/berlin"),
        ("language: en", "language: en-GB"),
        ("    trust: 2", "\u00a0\u00a0\u00a0\u00a0trust:\u00a02"),
    ],
)
def test_a_value_as_people_type_it_means_the_same(clean, typed):
    assert meaning(changed(clean, typed)) == meaning(parse_config(FULL))


def test_a_file_saved_on_windows_is_the_same_revision(tmp_path):
    path = tmp_path / "nodgate.yaml"
    path.write_text(FULL, encoding="utf-8-sig", newline="\r\n")
    assert load_config(path) == parse_config(FULL)
    assert changed("trust: 2", "trust: 3").revision != parse_config(FULL).revision


def test_words_that_yaml_would_convert_stay_as_written():
    config = changed("[dev, ops]", "[no, 007, 1e3, 18:30]")
    assert config.flows["jump-host"].fields["group"].enum == ("no", "007", "1e3", "18:30")


def test_an_enum_of_bare_integers_makes_an_integer_field():
    assert changed("[dev, ops]", "[22, 443]").flows["jump-host"].fields["group"] == Field(
        "integer", enum=(22, 443)
    )


def test_anchors_and_merges_work_and_own_keys_win():
    agents = parse_config("""
people: {ana: {}}
agents:
  a: &base {approvers: &who [ana], trust: 3, profile: locked}
  b: {trust: 1, <<: *base}
  c: {approvers: *who}
""").agents
    assert (agents["b"].trust, agents["b"].profile, agents["c"].approvers) == (1, "locked", ("ana",))


def test_defaults_are_merged_into_each_agent_with_its_own_rules_first():
    agents = parse_config("""
people: {ana: {}, ben: {}}
channels: {ops: {slack: C1}}
defaults:
  approvers: [ana, ben]
  trust: 3
  quorum: {high: 2}
  limits: {hour: 50, channels: {ops: {minute: 5, day: 90}}}
  rules: [{tool: shared, deny: true}]
agents:
  plain:
  own:
    trust: 1
    quorum: {low: 1, medium: 1, high: 2}
    limits: {minute: 3, channels: {ops: {minute: 2}}}
    rules: [{tool: own, ask: never}]
""").agents
    assert (agents["plain"].trust, agents["own"].trust) == (3, 1)
    assert [rule.tool for rule in agents["own"].rules] == ["own", "shared"]
    assert agents["own"].limits.windows == ((3, 60), (50, 3600))
    assert agents["own"].limits.channels == {"ops": Limits(minute=2, day=90)}


def test_a_quorum_for_a_lower_risk_never_lowers_that_of_a_higher():
    assert changed("{high: 2}", "{medium: 2}").agents["deployer"].quorum == {"medium": 2, "high": 2}
    text = FULL.replace("{high: 2}", "{medium: 1}").replace("defaults:", "defaults:\n  quorum: {high: 2}\n")
    assert parse_config(text).agents["deployer"].quorum == {"medium": 1, "high": 2}


def test_a_rules_own_approvers_inherit_the_quorum_as_far_as_they_can_meet_it():
    assert parse_config(FULL).agents["deployer"].rules[1].quorum == {"high": 1}
    assert changed("finance: [ben]", "finance: [ana, ben]").agents["deployer"].rules[1].quorum == {"high": 2}


def test_a_reminder_or_step_after_the_deadline_draws_a_warning():
    reminder, step = changed("timeout: 1h", "timeout: 5m").warnings
    assert reminder.startswith("nodgate.yaml, line 32: `remind_after` comes only after the deadline")
    assert step.startswith("nodgate.yaml, line 33: `escalate` comes only after the deadline")


def test_the_default_timeout_never_passes_max_wait():
    config = parse_config("people: {ana: }\nagents: {a: {approvers: ana, max_wait: 1m}}")
    assert config.agents["a"].timeout == 60


@pytest.mark.parametrize(
    ("quiet", "now", "until"),
    [
        ("22:00-08:00", "2026-01-05T21:59+01:00", None),
        ("22:00-08:00", "2026-01-05T22:00+01:00", "2026-01-06T08:00+01:00"),
        ("22:00-08:00", "2026-01-06T07:59+01:00", "2026-01-06T08:00+01:00"),
        ("22:00-08:00", "2026-01-06T08:00+01:00", None),
        ("12:00-13:00", "2026-01-06T12:30+01:00", "2026-01-06T13:00+01:00"),
        ("22:00-24:00", "2026-01-06T23:30+01:00", "2026-01-07T00:00+01:00"),
        ("22:00-08:00", "2026-03-28T23:00+01:00", "2026-03-29T08:00+02:00"),
        ("22:00-02:30", "2026-10-25T02:10+02:00", "2026-10-25T02:30+02:00"),
        ("22:00-02:30", "2026-10-25T02:10+01:00", "2026-10-25T02:30+01:00"),
    ],
)
def test_quiet_hours_follow_the_channels_clock(quiet, now, until):
    channel = changed("22:00-08:00", quiet).channels["phone"]
    expected = until and datetime.fromisoformat(until).timestamp()
    assert channel.quiet_until(datetime.fromisoformat(now).timestamp()) == expected
