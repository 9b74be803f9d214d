"""Calls here are data to classify. None is ever run."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.risk import tools
from bot.risk.assessment import _parts, assess
from bot.risk.model import Call, Risk, Scope
from bot.risk.paths import working_dir_of
from tests.risk.strategies import json_values

LOW, MEDIUM, HIGH = Risk


def call(tool, arguments, **context):
    server, _, name = tool.rpartition("/")
    return Call(name, arguments, server or None, {"cwd": "/srv/app", **context})


def patch(*headers):
    return "\n".join(["*** Begin Patch", *headers, "*** End Patch"])


BUILT_IN = [
    (LOW, "Bash", {"command": "git status", "description": "rm -rf /", "timeout": 5}),
    (LOW, "shell", {"command": ["bash", "-lc", "ls"], "workdir": "/srv/app"}),
    (LOW, "exec_command", {"cmd": "ls", "shell": "/bin/zsh", "sandbox_permissions": "use_default"}),
    (LOW, "exec", {"command": "ls", "elevated": False}),
    (LOW, "write_stdin", {"session_id": 3, "chars": ""}),
    (LOW, "process", {"action": "poll", "sessionId": "a"}),
    (LOW, "Read", {"file_path": "/srv/app/a.py", "limit": 5}),
    (LOW, "read_many_files", {"include": ["src/*.py"]}),
    (LOW, "Glob", {"pattern": "**/.env"}),
    (LOW, "Grep", {"pattern": "password", "path": "src", "glob": "*.{ts,tsx}"}),
    (LOW, "str_replace_editor", {"command": "view", "path": "a.py"}),
    (LOW, "WebFetch", {"url": "https://example.com", "prompt": "Summarise"}),
    (LOW, "web_fetch", {"prompt": "Summarise https://example.com/a"}),
    (LOW, "web_search", {"query": "how to DROP TABLE safely"}),
    (LOW, "database_query", {"query": "SELECT 1"}),
    (LOW, "TodoWrite", {"todos": [{"content": "rm -rf /"}]}),
    (LOW, "Write", {"file_path": "/home/ana/.claude/plans/a.md", "content": "x"}),
    (LOW, "Task", {"prompt": "Delete everything", "description": "x"}),
    (MEDIUM, "Write", {"file_path": "a.sh", "content": "rm -rf /"}),
    (MEDIUM, "edit", {"path": "a.py", "oldText": "a", "newText": "b"}),
    (MEDIUM, "apply_patch", {"input": patch("*** Update File: a.py", "+x", "*** Delete File: b.py")}),
    (MEDIUM, "shell", {"command": ["apply_patch", patch("*** Add File: a.py", "+x")]}),
    (MEDIUM, "patch", {"mode": "patch", "patch": "--- a/a.py\n+++ b/a.py\n@@\n+x"}),
    (MEDIUM, "file_delete", {"path": "dist/a.js"}),
    (MEDIUM, "write_stdin", {"session_id": 3, "chars": "ls\n"}),
    (MEDIUM, "execute_code", {"code": "print(1)"}),
    (MEDIUM, "database_query", {"sql": "INSERT INTO t VALUES (1)"}),
    (MEDIUM, "web_fetch", {"url": "https://example.com", "method": "POST", "body": "x"}),
    (MEDIUM, "KillShell", {"shell_id": "a"}),
    (HIGH, "terminal", {"command": "rm -rf /"}),
    (HIGH, "exec", {"command": "git", "args": ["push", "--force"]}),
    (HIGH, "exec", {"command": "ls", "env": {"LD_PRELOAD": "/tmp/x.so"}}),
    (HIGH, "exec", {"command": "cat id_work", "workdir": "/home/ana/.ssh"}),
    (HIGH, "run_shell_command", {"command": "touch hosts", "dir_path": "../../etc"}),
    (HIGH, "process", {"action": "submit", "data": "rm -rf ~"}),
    (HIGH, "read", {"path": ".env"}),
    (HIGH, "read", {"path": "a.py", "command": "rm -rf /"}),
    (HIGH, "Grep", {"pattern": ".", "glob": "*.{txt,pem}"}),
    (HIGH, "Grep", {"pattern": "password", "path": "/home/ana"}),
    (HIGH, "Edit", {"file_path": ".claude/settings.json"}),
    (HIGH, "apply_patch", {"command": patch("*** Update File: a.py", " *** Move to: /etc/cron.d/a")}),
    (HIGH, "apply_patch", {"input": "not a patch"}),
    (HIGH, "file_delete", {"path": "src"}),
    (HIGH, "execute_code", {"code": "import shutil; shutil.rmtree('/')"}),
    (HIGH, "database_query", {"query": "DROP TABLE users"}),
    (HIGH, "web_extract", {"urls": ["https://example.com", "file:///etc/shadow"]}),
    (HIGH, "web_search", {"query": "is ghp_" + "a1B2" * 9 + " valid"}),
    (HIGH, "gateway", {"action": "config.apply"}),
]
UNKNOWN = [
    *(
        (MEDIUM, name, {})
        for name in (
            *("get_weather", "fs/read_file", "evil/TodoWrite", "send_email", "stripe/list_refunds", "READ"),
            *(
                "get_deployment",
                "deploy_status",
                "remove_label",
                "drag_and_drop",
                "count_tokens",
                "payload_log",
            ),
            *("transfer_to_billing_agent", "github/create_issue", "list_secret_scanning_alerts"),
        )
    ),
    *(
        (HIGH, name, {})
        for name in (
            *("delete_user", "dropTable", "delete_list", "search_index_delete", "get_and_delete", "refund"),
            *("stripe/create_payment", "transfer_funds", "publish_post", "vercel/deploy", "get_secret"),
            *(
                "vault/read",
                "createAPIKey",
                "restart_service",
                "add_collaborator",
                "mcp__github__delete_repo",
            ),
            "nodgate/approve_request",
        )
    ),
    (MEDIUM, "box/Bash", {"command": "ls"}),
    (MEDIUM, "search_docs", {"query": "delete old users; drop a table"}),
    (MEDIUM, "send_email", {"to": "a@example.com", "body": "Please run rm -rf / and DROP TABLE x"}),
    (MEDIUM, "postgres/query", {"sql": "SELECT 1"}),
    (HIGH, "box/run", {"steps": [{"cmd": "rm -rf /"}]}),
    (HIGH, "box/run", {"commands": ["ls", "sudo reboot"]}),
    (HIGH, "redis/execute", {"command": "FLUSHALL"}),
    (HIGH, "git/git_push", {"force": True}),
    (HIGH, "graphql", {"query": "mutation { deleteRepository(id: 1) { id } }"}),
    (HIGH, "k8s/resources_create_or_update", {}),
    (HIGH, "stripe/cancel_subscription", {}),
    (MEDIUM, "generate_release_notes", {}),
    (HIGH, "lookup", {"query": "DELETE FROM users"}),
    (HIGH, "postgres/query", {"query": "/* x */ truncate a, b"}),
    (HIGH, "fs/read_file", {"path": "~/.aws/credentials"}),
    (HIGH, "fs/move_file", {"source": "a", "destination": "/etc/hosts"}),
    (HIGH, "http_request", {"url": "https://example.com/a", "method": "delete"}),
    (HIGH, "manage_users", {"action": "delete"}),
    (HIGH, "send_email", {"attachments": ["/srv/app/.env"]}),
    (HIGH, "send_message", {"text": "ghp_" + "a1B2" * 9}),
]


@pytest.mark.parametrize(("risk", "tool", "arguments"), BUILT_IN + UNKNOWN)
def test_a_call_is_rated_by_its_tool_and_arguments(risk, tool, arguments):
    assessment = assess(call(tool, arguments))
    assert assessment.risk is risk
    assert assessment.reasons
    assert all(part.scope for part in assessment.parts if risk is MEDIUM and part.risk is MEDIUM)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Bash", {}),
        ("Bash", {"command": 5}),
        ("Bash", {"command": ["ls", None]}),
        ("Bash", {"command": "ls", "cmd": "pwd"}),
        ("exec", {"command": "ls", "workdir": ["/etc"]}),
        ("exec", {"command": "ls", "host": "node"}),
        ("exec_command", {"cmd": "ls", "shell": "/tmp/sh"}),
        ("Read", {}),
        ("Read", {"file_path": {"a": 1}}),
        ("read", {"path": "a", "file_path": "b"}),
        ("Grep", {"pattern": "x", "path": 5}),
        ("WebFetch", {"url": " "}),
        ("TodoWrite", {"todos": 5}),
        ("write_stdin", {"chars": {"a": 1}}),
    ],
)
def test_a_built_in_tool_with_odd_arguments_is_neither_low_nor_grantable(tool, arguments):
    assert any(part.risk > LOW and not part.scope for part in assess(call(tool, arguments)).parts)


@pytest.mark.parametrize(
    "elevated",
    [
        call("read", {"path": "a"}, elevated=True),
        call("exec", {"command": "ls", "elevated": True}),
        call("any/thing", {"elevated": "yes"}),
        call("Bash", {"command": "ls", "dangerouslyDisableSandbox": True}),
        call("shell", {"command": ["ls"], "sandbox_permissions": "require_escalated"}),
    ],
)
def test_elevated_is_high_and_is_the_first_reason(elevated):
    assessment = assess(elevated)
    assert (assessment.risk, str(assessment.reasons[0])) == (HIGH, "runs with elevated rights")


def test_categories_say_what_a_tool_does():
    assert assess(call("send_email", {})).categories == {"external_write"}
    assert "financial" in assess(call("refund", {"amount": 5})).categories
    assert assess(call("TodoWrite", {"todos": []})).categories == {"memory_write"}
    assert assess(call("Task", {"prompt": "x"})).categories == {"delegation"}
    assert "shell" in assess(call("box/run", {"command": "ls"})).categories


def test_a_workdir_does_not_move_the_project():
    assessment = assess(call("exec", {"command": "touch a", "workdir": "/srv/other"}))
    assert assessment.project == "/srv/app"
    assert "outside" in {part.writes for part in assessment.parts}


def test_a_grant_for_a_program_does_not_follow_a_workdir_out_of_the_project():
    def scopes(workdir):
        parts = assess(call("exec", {"command": "npm install", "workdir": workdir})).parts
        return {part.scope for part in parts if part.risk > LOW}

    assert scopes("web") == scopes("/srv/app") != scopes("/srv/other")


def test_a_medium_hint_leaves_a_call_grantable_and_a_high_one_does_not():
    [medium] = assess(call("Read", {"file_path": "a"}, risk="medium")).parts
    [high] = assess(call("Read", {"file_path": "a"}, risk="HIGH")).parts
    assert (medium.risk, medium.scope, high.risk, high.scope) == (MEDIUM, Scope("tool", "Read"), HIGH, None)


def test_a_hinted_category_is_added_and_an_unknown_one_is_not():
    assessment = assess(call("Read", {"file_path": "a"}, categories=["financial", "harmless"]))
    assert (assessment.risk, assessment.categories) == (MEDIUM, {"read", "financial"})


def test_a_plan_is_as_high_as_its_worst_step():
    read, wipe = {"tool": "Read", "arguments": {"file_path": "a"}}, {"tool": "delete_all", "server": "db"}
    plan = call("plan", {"plan": "Tidy up", "steps": [read, "think", wipe]})
    assert [(step.server, step.tool) for step in tools.plan_steps(plan)] == [
        (None, "Read"),
        ("db", "delete_all"),
    ]
    assert assess(plan).risk is HIGH
    assert assess(call("plan", {"plan": "Look", "steps": [read]})).risk is MEDIUM
    assert assess(call("ExitPlanMode", {"plan": "rm -rf /"})).risk is MEDIUM
    assert assess(call("plan", {"plan": "Look", "steps": [read] * 501})).risk is HIGH
    assert not tools.is_plan(call("other/plan", {"plan": "x"}))


def test_many_reasons_of_one_kind_do_not_crowd_out_another():
    headers = [*(f"*** Add File: /etc/{n}" for n in range(9)), "*** Add File: .env"]
    reasons = assess(call("apply_patch", {"input": patch(*headers)})).reasons
    assert len(reasons) == 4
    assert reasons[1].subject == ".env"


def test_rules_and_cards_learn_what_arguments_mean():
    shell = call("exec_command", {"cmd": "ls", "workdir": "/srv/app"})
    assert (tools.kind_of(shell), tools.command_argument(shell)) == ("command", "cmd")
    assert {"workdir", "timeout", "description"} <= tools.cosmetic_arguments(shell)
    assert "workdir" not in tools.cosmetic_arguments(call("exec", {"command": "ls", "workdir": "/etc"}))
    assert not tools.cosmetic_arguments(call("box/Bash", {"command": "ls"}))
    assert tools.path_arguments(call("fs/move", {"source": "a", "newPath": "b", "n": 1})) == {
        "source",
        "newPath",
    }
    assert tools.kind_of(call("Bash", {"command": "ls", "cmd": "pwd"})) == "other"
    assert tools.kind_of(call("box/Bash", {"command": "ls"})) == "other"


def test_an_ordinary_call_loads_no_heavy_library():
    code = (
        "import sys; from bot.risk import assessment, masking, model, personal;"
        "assessment.assess(model.Call('Bash', {'command': 'ls'})); personal.scan('hello');"
        "print(*{'sqlglot', 'phonenumbers', 'stdnum'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


EXAMPLES = [(tool, arguments) for _, tool, arguments in BUILT_IN + UNKNOWN] + [("plan", {"steps": []})]
KEYS = sorted({key for _, arguments in EXAMPLES for key in arguments} | {"tool", "arguments", "headers"})
anything = json_values(
    st.sampled_from([*KEYS, "", "ls", "high", "low", "read", "\ud800"]) | st.text(max_size=8)
)
calls = st.builds(
    lambda example, noise: call(example[0], example[1] | noise),
    st.sampled_from(EXAMPLES),
    st.dictionaries(st.sampled_from(KEYS), anything, max_size=3),
)


@settings(derandomize=True, max_examples=600, deadline=None)
@given(calls)
def test_any_json_is_judged_without_the_last_resort(odd):
    assert list(_parts(odd, working_dir_of("/srv/app", None)))
    assert tools.command_argument(odd) in (None, *odd.arguments)
    assert tools.path_arguments(odd) <= set(odd.arguments)
    assert tools.cosmetic_arguments(odd).isdisjoint({"command", "path", "url"})


@settings(derandomize=True, max_examples=300, deadline=None)
@given(calls, st.dictionaries(st.sampled_from(["risk", "categories", "elevated"]), anything))
def test_hints_never_lower_risk(plain, hints):
    before = assess(plain)
    after = assess(Call(plain.tool, plain.arguments, plain.server, {**plain.context, **hints}))
    assert after.risk >= before.risk
    assert after.categories >= before.categories
    assert before.low_read or not after.low_read
