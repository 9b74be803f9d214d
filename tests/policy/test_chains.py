"""A rule about a part of a call must not decide who answers for the rest of it."""

import pytest

from bot.config.load import parse_config
from bot.policy import AgentState, decide, evaluate
from bot.risk.model import Call

AGENT = parse_config("""
people: {ana: {}, ben: {}, cy: {}, dee: {}}
agents:
  deployer:
    approvers: [ana, ben]
    quorum: {high: 2}
    workspace: /srv/app
    rules:
      - {tool: Bash, when: {command: "npm *"}, approvers: [cy]}
      - {tool: Bash, when: {command: "terraform *"}, approvers: [dee]}
      - {tool: Bash, when: {command: "cargo *"}, ask: once, for: 7d}
      - {tool: Bash, when: {command: make test}, ask: never}
      - {tool: refund, when: {amount: {below: 20}}, approvers: [cy]}
""").agents["deployer"]


def reviewed(command):
    return evaluate(Call("Bash", {"command": command}, context={"cwd": "/srv/app"}), AGENT)


def action(command):
    return decide(reviewed(command), AGENT, AgentState()).action


@pytest.mark.parametrize(
    "command", ["npm test; rm -rf /srv/data", "terraform destroy; npm test", "npm test; $("]
)
def test_a_chain_for_different_approvers_is_denied(command):
    assert action(command) == "deny"


@pytest.mark.parametrize("command", ["terraform destroy", "cd infra && make && terraform destroy | tail"])
def test_a_chain_with_only_routine_work_beside_the_rules_command_goes_to_its_approvers(command):
    assert (action(command), reviewed(command).approvers) == ("ask", ("dee",))


def test_ask_once_grants_on_approval_only_when_it_matches_every_command():
    assert reviewed("cargo build && cargo test").grants_on_approve
    mixed = reviewed("cargo build; pip install x")
    assert (mixed.grants_on_approve, mixed.lasts) == (False, 86400)


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("api", "allow"),
        ("/srv/app/api", "allow"),
        ("/tmp/x", "ask"),
        ("../x", "ask"),
        ("~", "ask"),
        ("", "ask"),
    ],
)
def test_a_loosening_rule_does_not_follow_a_cd_out_of_the_project(folder, expected):
    assert action(f"cd {folder} && make test") == expected


@pytest.mark.parametrize(
    ("arguments", "approvers"),
    [
        ({"amount": 5}, ("cy",)),
        ({"amount": 90000}, ("ana", "ben")),
        ({"amount": "$90,000"}, None),
        ({"amount": [5, 90000]}, None),
        ({"total": 90000}, None),
    ],
)
def test_those_trusted_with_small_amounts_get_only_what_is_surely_small(arguments, approvers):
    found = evaluate(Call("refund", arguments), AGENT)
    assert (found.approvers if decide(found, AGENT, AgentState()).action == "ask" else None) == approvers
