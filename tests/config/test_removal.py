"""What `person remove` does to the file."""

from pathlib import Path

import pytest

from bot.config.load import parse_config
from bot.config.removal import without_person

# Each line that starts with - goes when ben does, and each with + comes.
TEAM = """\
 # The platform team
 people:
     ana:   {slack: U01ANA, admin: yes}   # on call
-    ben:
-        slack: U02BEN    # since May
-        deputies:
-        - ana
-    cy: {deputies: [ben, ana]}
+    cy: {deputies: [ana]}
     benny:

 # Groups follow
 groups:
-    release: ana, ben, cy
+    release: ana, cy
     oncall:
         people:
-            - ben   # weekdays
             - cy
 channels:
     ops: {slack: C0OPS}
-    bens-phone: {slack: U02BEN, quiet: "22:00-08:00"}
 defaults:
-    owners: ben
-    limits: {channels: {bens-phone: {hour: 5}, ops: {hour: 007}}}
+    owners: []
+    limits: {channels: {ops: {hour: 007}}}
 agents:
     ben:
         approvers: &team [
-            ben,  # first
             ana,
             benny
         ]
-        channels: [ops, bens-phone]
-        escalate: [{after: 1m, channels: [bens-phone]}, {after: 2m, approvers: ["ben", oncall]}]
+        channels: [ops]
+        escalate: [{after: 1m, channels: []}, {after: 2m, approvers: [oncall]}]
         rules:
             - {tool: ben, when: {approvers: ben}, approvers: *team, message: Ask ben}
 flows:
-    access: {approvers: [cy, ben], agents: [ben]}
-digest: {at: 9am, channels: bens-phone}
+    access: {approvers: [cy], agents: [ben]}
+digest: {at: 9am, channels: []}
"""
PEOPLE = "people: {ana: {}, ben: {}, cy: {}}\n"


def version(sign):
    return "".join(line[1:] + "\n" for line in TEAM.splitlines() if line[:1] in f" {sign}")


def test_only_the_words_that_name_them_change():
    removal = without_person(version("-"), "ben")
    assert (removal.text, removal.vacancies) == (version("+"), [])


@pytest.mark.parametrize(
    ("agent", "path"),
    [
        ("{approvers: [ben]}", "approvers"),
        ("{approvers: [ana, ben], quorum: {high: 2}}", "approvers"),
        ("{approvers: [ana], rules: [{tool: refund, approvers: [ben]}]}", "rules/approvers"),
        ("{approvers: [ana, cy], quorum: 2, rules: [{tool: x, approvers: [ana, ben]}]}", "rules/approvers"),
        ("{approvers: [ana], escalate: [{after: 1m, approvers: ben}]}", "escalate/approvers"),
        ("{approvers: [ana], escalate: [{after: 1m, channels: [], approvers: ben}]}", "escalate/approvers"),
        ("{approvers: [ana, ben], quorum: 2, escalate: [{after: 1m, approvers: cy}]}", "approvers"),
    ],
)
def test_a_placeholder_stays_where_too_few_would_be_left(agent, path):
    text = f"{PEOPLE}agents:\n  a: {agent}\n"
    removal = without_person(text, "ben")
    assert (removal.text, removal.vacancies) == (text.replace("ben", "vacant"), [(3, f"agents/a/{path}")])


def test_a_group_that_an_escalation_calls_on_is_not_emptied_unnoticed():
    agents = "agents: {a: {approvers: [ana], escalate: [{after: 1m, approvers: [cfo]}]}}"
    assert without_person(f"{PEOPLE}groups: {{cfo: [ben]}}\n{agents}", "ben").vacancies == [(2, "groups/cfo")]


def test_a_quorum_keeps_its_groups_and_its_named_places():
    text = f"""{PEOPLE}groups: {{platform: [ana, ben], security: [ben]}}
agents:
  a: {{approvers: [platform, security, cy], quorum: {{high: {{platform: 1, security: 1}}}}}}
  b: {{approvers: [ana, ben, cy], quorum: {{ben: 1}}}}
"""
    config = parse_config(without_person(text, "ben").text)
    assert [group.people for group in config.groups.values()] == [("ana",), ("vacant",)]
    assert [it.quorum["high"] for it in config.agents.values()] == [
        {"platform": 1, "security": 1},
        {"vacant": 1},
    ]


def test_each_leaver_gets_a_placeholder_of_their_own_which_goes_once_it_is_spare():
    text = f"{PEOPLE}agents:\n  a: {{approvers: [ben, cy], quorum: 2}}\n"
    text = without_person(without_person(text, "ben").text, "cy").text
    assert parse_config(text).agents["a"].approvers == ("vacant", "vacant-2")
    text = without_person(text.replace("[vacant,", "[ana, vacant,"), "vacant").text
    assert list(parse_config(text).people) == ["ana", "vacant-2"]


@pytest.mark.parametrize(
    "people",
    [
        "  ben: &boss {admin: true}\n  ana: *boss\n",
        "  ben: &boss {admin: true}\n  ana: {<<: *boss}\n",
        "  ana: &boss {admin: true}\n  ben: *boss\n",
        "  ana: {admin: &yes true}\n  ben:\n    admin: *yes\n",
        "  ben:\n  # the boss\n  ana: {admin: true}\n",
    ],
)
def test_what_others_share_with_them_is_kept(people):
    text = without_person(f"people:\n{people}agents:\n  a: {{approvers: [ana, ben]}}\n", "ben").text
    assert {name: it.admin for name, it in parse_config(text).people.items()} == {"ana": True}
    assert text.count("#") == people.count("#")


def test_a_rule_that_shares_their_list_matches_what_it_did():
    text = f"{PEOPLE}agents:\n  a:\n    approvers: &team [ana, ben]\n"
    text += "    rules: [{tool: delete_user, when: {user: *team}, deny: true}]\n"
    agent = parse_config(without_person(text, "ben").text).agents["a"]
    assert (agent.approvers, agent.rules[0].when) == (("ana",), {"user": ("ana", "ben")})


def test_everyone_can_be_removed_one_after_another():
    text = Path(__file__).with_name("full.yaml").read_text()
    for name in parse_config(text).people:
        text = without_person(text, name).text
    config = parse_config(text)
    assert not any(it.accounts for it in config.people.values())
    assert config.agents["deployer"].quorum == {"high": 2}
