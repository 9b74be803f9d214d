import pytest

from bot.policy import AgentState, covers, decide, effective
from bot.risk.model import Risk, Scope

READ = ("Read", {"file_path": "README.md"})
NOTE = ("TodoWrite", {"todos": []})
EDIT = ("Write", {"file_path": "src/a.py", "content": "x"})
OUTSIDE = ("Write", {"file_path": "/srv/other/a.py", "content": "x"})
SPAWN = ("Task", {"prompt": "look around"})
UNKNOWN = ("frobnicate", {"n": 1})
PLAN = ("plan", {"plan": "First this, then that."})
HIGH = "git push --force"
CALLS = [READ, NOTE, "ls", "git pull", SPAWN, EDIT, OUTSIDE, "npm install", UNKNOWN, HIGH]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [  # one letter for each of CALLS: runs, asks or denied
        ([], "rrrrraaaaa"),
        (["trust: 0"], "rdrddddddd"),
        (["trust: 1"], "rrrddddddd"),
        (["trust: 3"], "rrrrrraaaa"),
        (["trust: 4"], "rrrrrrrrra"),
        (["profile: trusted"], "rrrrrrarra"),
        (["profile: supervised"], "rraarraaaa"),
        (["profile: locked"], "rraaaaaaaa"),
        (["profile: locked", "trust: 3"], "rrrrrraaaa"),
        (["trust: 4", "ask_before: shell"], "rraarrrara"),
        (["trust: 4", "ask_before: external_write"], "rrrrrrrraa"),
    ],
)
def test_trust_profile_and_switches_give_the_documented_verdicts(gate, settings, expected):
    letters = {"allow": "r", "ask": "a", "deny": "d"}
    assert "".join(letters[gate(*settings).verdict(call).action] for call in CALLS) == expected


@pytest.mark.parametrize(
    ("call", "standing", "expected"),
    [
        (READ, {}, "allow routine"),
        (READ, {"paused": True, "mode": "auto"}, "deny paused"),
        (READ, {"turn_spent": True}, "deny turn_limit"),
        (READ, {"turn_ended": True}, "deny turn_ended"),
        (HIGH, {"denied_before": ""}, "deny denied_before"),
        (READ, {"mode": "plan"}, "allow routine"),
        ("git pull", {"mode": "plan"}, "deny plan_mode"),
        (PLAN, {"mode": "plan"}, "ask plan"),
        (PLAN, {"mode": "auto"}, "ask plan"),
        (HIGH, {"mode": "auto", "approve_all": True}, "ask high_risk"),
        ((*READ, None, {"ask": True}), {"mode": "auto"}, "ask asked"),
        ((*READ, None, {"supersedes": "r1"}), {"approve_all": True}, "ask revision"),
        ((*READ, None, {"choices": ["approved"]}), {}, "ask choices"),
        (EDIT, {"mode": "execute"}, "allow mode"),
        (EDIT, {"approve_all": True}, "allow approve_all"),
        (EDIT, {"granted": [Scope("folder", "/srv/app")]}, "allow grant"),
        (
            EDIT,
            {"granted": [Scope("folder", "/srv/app")], "approve_all": True, "mode": "manual"},
            "ask profile",
        ),
    ],
)
def test_the_first_line_that_applies_decides(gate, call, standing, expected):
    assert gate().says(call, **standing) == expected


def test_an_allow_names_the_setting_behind_it(gate):
    assert gate("trust: 3").says(EDIT) == "allow trust"
    assert gate("profile: trusted").says(EDIT) == "allow profile"
    assert "`trust: 3`" in gate("trust: 3").verdict(EDIT).why


def test_a_denial_carries_the_first_note_or_the_rules_message(gate):
    assert "use staging" in gate().verdict(EDIT, denied_before="use staging").why
    why = gate(rules=["tool: Write, deny: true, message: Open a pull request"]).verdict(EDIT).why
    assert why.startswith("The rule for `Write` on line 9 denies this call (Open a pull request)")


def test_only_line_two_is_firm(gate):
    assert gate().verdict(HIGH).requires_person
    assert gate(rules=["tool: Write, ask: always"]).verdict(EDIT, mode="auto").requires_person
    assert not gate().verdict(EDIT).requires_person


def test_with_no_project_no_edit_is_inside_it(gate):
    assert gate("trust: 3").says((*EDIT, None, {"cwd": None})) == "ask profile"
    assert gate("profile: trusted").says((*EDIT, None, {"cwd": None})) == "ask profile"


def test_trust_three_does_not_release_a_program_beside_an_edit(gate):
    assert gate("trust: 3").says("mkdir build && touch build/a") == "allow trust"
    assert gate("trust: 3").says("mkdir build && make") == "ask profile"
    assert gate("trust: 3").says("make > build.log") == "ask profile"


@pytest.mark.parametrize("call", [EDIT, "git pull", SPAWN])
def test_claiming_a_category_does_not_get_past_trust_one(gate, call):
    call = ("Bash", {"command": call}) if isinstance(call, str) else call
    assert gate("trust: 1").says((*call, None, {"categories": ["memory_write", "read"]})) == "deny trust"


def test_one_persons_leave_never_stands_in_for_a_quorum(gate):
    team = gate("quorum: {medium: 2}")
    assert (team.evaluate(EDIT).quorum, team.evaluate(EDIT).scopes) == (2, ())
    assert team.says(EDIT, mode="auto", approve_all=True, granted=[Scope("folder", "/")]) == "ask profile"


def test_with_grants_off_none_is_offered_or_honoured(gate):
    assert gate("grants: false").evaluate(EDIT).scopes == ()
    assert gate("grants: false").says(EDIT, approve_all=True) == "ask profile"


@pytest.mark.parametrize("call", [READ, "ls -l | wc -l", EDIT, UNKNOWN])
def test_under_ask_once_approving_makes_the_grant_that_covers_the_next_call(gate, call):
    once = gate("trust: 4", rules=['tool: "*", ask: once, for: 8h'])
    reviewed = once.evaluate(call)
    assert (once.says(call), reviewed.grants_on_approve, reviewed.lasts) == ("ask rule", True, 8 * 3600)
    assert once.says(call, granted=reviewed.scopes) == "allow grant"


@pytest.mark.parametrize("setting", ["ask_before: shell", "profile: supervised"])
def test_a_low_call_that_is_held_can_be_granted(gate, setting):
    assert gate().evaluate("ls").scopes == ()
    assert gate(setting).evaluate("ls").scopes == (Scope("program", "ls"),)


@pytest.mark.parametrize(
    ("first", "then", "covered"),
    [
        ("python3 safe.py", "python3 safe.py --fast", True),
        ("python3 safe.py", "python3 other.py", False),
        ("npm install", "npm test | tail -5", True),
        ("npm install", "npm test && make", False),
        (("Write", {"file_path": "/var/www/a"}), ("Write", {"file_path": "/var/www/b/c"}), True),
        (("Write", {"file_path": "/var/www/a"}), ("Write", {"file_path": "/var/www2/x"}), False),
        (("Write", {"file_path": "/var/www/a"}), ("Write", {"file_path": "/var/www/../etc/x"}), False),
    ],
)
def test_a_grant_is_no_wider_than_it_says(gate, first, then, covered):
    scopes = gate().evaluate(first).scopes
    assert scopes
    assert gate().verdict(then, granted=scopes).action == ("allow" if covered else "ask")


def test_nothing_covers_a_call_that_names_no_scope():
    assert not covers([Scope("folder", "/")], [])
    assert not covers([Scope("tool", "npm")], ((Scope("program", "npm"),),))


def test_a_flow_run_takes_the_flows_risk_and_people_and_always_asks(gate):
    lax = gate("trust: 4", rules=['tool: "*", ask: never'])
    reviewed = lax.evaluate(("access", {"user": "dee"}), lax.config.flows["access"])
    assert (reviewed.assessment.risk, reviewed.approvers, reviewed.channels) == (Risk.LOW, ("cy",), ("ops",))
    assert reviewed.own_approvers
    verdict = decide(reviewed, lax.agent, AgentState(mode="auto", approve_all=True))
    assert (verdict.action, verdict.cause, verdict.requires_person) == ("ask", "flow", True)


@pytest.mark.parametrize(
    ("settings", "tool", "state", "setting"),
    [
        ([], "Read", "runs", "low risk"),
        ([], "WebFetch", "runs", "low risk"),
        ([], "Bash", "reads run, the rest asks", "profile: balanced"),
        ([], "database_query", "reads run, the rest asks", "profile: balanced"),
        ([], "write_stdin", "asks", "profile: balanced"),
        ([], "frobnicate", "asks", "profile: balanced"),
        ([], "file_delete", "asks", "high risk"),
        ([], "plan", "asks", "a plan"),
        ([], "drop_table", "denied", "rule on line 9"),
        ([], "write", "asks once", "rule on line 10"),
        ([], "send_email", "asks", "profile: balanced; some calls by the rule on line 11"),
        (["trust: 0"], "Bash", "reads run, the rest is denied", "trust: 0"),
        (["trust: 3"], "apply_patch", "edits in the project run, the rest asks", "profile: balanced"),
        (["trust: 4"], "exec", "runs, but high risk asks", "trust: 4"),
        (["ask_before: shell"], "Bash", "asks", "ask_before: shell"),
    ],
)
def test_a_tools_state_is_said_in_plain_words(gate, settings, tool, state, setting):
    rules = [
        "tool: drop_*, deny: true",
        "tool: write, ask: once",
        "tool: send_email, when: {to: a}, ask: never",
    ]
    assert effective(gate(*settings, rules=rules).agent, None, tool) == (state, setting)
