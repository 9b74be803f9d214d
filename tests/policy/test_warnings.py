import pytest

from bot.config.load import parse_config
from bot.policy.warnings import rule_warnings


def warnings(*rules):
    head = "people: {p: {}}\nagents:\n a:\n  approvers: [p]\n  rules:\n"
    return rule_warnings(parse_config(head + "".join(f"  - {rule}\n" for rule in rules)))


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        (["{tool: refund, when: {amount: {at_most: 20}}, ask: never}"], "add `risk: medium`"),
        (["{server: github, tool: delete_*, ask: once}"], "high risk"),
        (
            ["{tool: Bash, when: {command: [npm test, git push --force *]}, ask: never}"],
            "`git push --force *`",
        ),
        (["{tool: Read, when: {file_path: .env}, ask: never}"], "high risk"),
        (["{tool: Edit, when: {file_path: .claude/settings.json}, risk: low}"], "stays high"),
        (["{tool: pay, when: {amount: {above: 5, at_most: 5}}, deny: true}"], "no number"),
        (["{tool: note, ask: never}", "{tool: no*, deny: true}"], "line 7 denies"),
        (
            ["{tool: Bash, ask: always}", "{tool: Bash, when: {command: make}, ask: never}"],
            "line 6 comes first",
        ),
    ],
)
def test_a_rule_that_can_never_apply_draws_a_warning(rules, said):
    [warning] = warnings(*rules)
    assert said in warning


@pytest.mark.parametrize(
    "rules",
    [
        ["{tool: refund, when: {amount: {at_most: 20}}, risk: low, ask: never}"],
        ["{tool: Bash, when: {command: [git push *, npm *, rm *, '*']}, ask: never}"],
        ["{tool: database_query, when: {query: SELECT *}, ask: never}"],
        ["{tool: '*', ask: never}"],
        ["{tool: write, ask: once}", "{server: fs, ask: never}"],
        ["{tool: Bash, when: {command: make}, ask: never}", "{tool: Bash, ask: always}"],
        ["{tool: Bash, when: {command: rm *}, deny: true}", "{tool: Bash, ask: never}"],
        ["{tool: 'get_*', ask: always}", "{tool: '*', ask: never}"],
    ],
)
def test_a_rule_that_can_apply_draws_none(rules):
    assert warnings(*rules) == []
