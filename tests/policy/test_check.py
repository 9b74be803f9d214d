import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from bot.cli.root import nodgate

TEAM = """
people: {ana: {}}
agents:
  reader: {approvers: ana, trust: 0}
  coder: {approvers: ana, trust: 3}
"""
LS = '{"tool": "Bash", "arguments": {"command": "ls"}}'


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for key in [key for key in os.environ if key.startswith(("NODGATE_", "XDG_"))]:
        monkeypatch.delenv(key)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("NODGATE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def team(home):
    home.mkdir()
    (home / "nodgate.yaml").write_text(TEAM)


def check(*arguments, given=None):
    return CliRunner().invoke(nodgate, ["check", *arguments], input=given, catch_exceptions=False)


def answers(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_it_works_with_no_home_and_creates_nothing(tmp_path):
    command = [sys.executable, "-c", "from bot.cli import main; main()", "check", "git push --force"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert lines[0].startswith("Risk:     HIGH")
    assert lines[-2:] == ["Verdict:  ask", "Why:      High risk always asks."]
    assert not list(tmp_path.iterdir())


def test_a_command_without_quotes_keeps_its_options():
    assert answers(check("--json", "git", "push", "--force")) == answers(check("git push --force", "--json"))


@pytest.mark.parametrize("arguments", [("--agnet", "a", "ls"), ("ls -l", "--agnet", "a"), ()])
def test_a_misspelt_option_is_not_taken_for_the_command(arguments):
    result = check(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")


def test_each_line_of_a_file_from_windows_gets_its_answer():
    given = f'\ufeff{LS}\r\n\r\n{{"tool": "ls", "server": "files", "arguments": {{}}}}\r\n'
    result = check("--jsonl", "-", given=given.encode())
    first, second = answers(result)
    assert list(first) == ["risk", "categories", "reasons", "verdict", "why"]
    assert (first["risk"], first["verdict"], second["risk"], second["verdict"]) == (
        "low",
        "allow",
        "medium",
        "ask",
    )
    assert result.exit_code == 0


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (b"ls -la", "not JSON"),
        (b"[]", "JSON object"),
        (b'{"tool": "Read"}', "`arguments`"),
        (b'{"tool": "Read", "arguments": {}, "context": []}', "`context`"),
        (b'{"tool": "Bash", "arguments": {"command": "rm -rf /", "command": "ls"}}', "duplicate key"),
        (b'{"tool": "Read", "arguments": {"file_path": "a", "limit": NaN}}', "not JSON"),
        (b'{"tool": "caf\xe9", "arguments": {}}', "UTF-8"),
        (b"[" * 100_000, "64 levels"),
        (b'{"tool": "TodoRead", "arguments": {"a": ' + b"[" * 70 + b"]" * 70 + b"}}", "64 levels"),
        (b"x" * 5_000_000, "4 MiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_line_is_denied_with_its_number_and_the_rest_are_answered(line, words):
    result = check("--jsonl", "-", given=b"\n".join([LS.encode(), line, LS.encode()]))
    assert [answer["verdict"] for answer in answers(result)] == ["allow", "deny", "allow"]
    assert result.stderr.startswith("Error: Line 2: ")
    assert words in result.stderr
    assert result.exit_code == 1


def test_secrets_are_masked_and_control_characters_spelled_out():
    token = "ghp_" + "a1B2" * 9
    output = check(f"touch '/srv/other/{token}/\x1b[2J'").output
    assert "/srv/other/" in output
    assert token not in output
    assert "<U+001B>" in output


def test_the_agents_settings_and_the_folder_decide(team):
    def verdict(*options):
        return answers(check("touch /srv/app/a", "--json", *options))[0]["verdict"]

    assert verdict("--agent", "reader") == "deny"
    assert verdict("--agent", "coder", "--cwd", "/srv/app") == "allow"
    assert verdict("--agent", "coder", "--cwd", "/srv/other") == "ask"


def test_an_unknown_or_unnamed_agent_is_an_error(team):
    assert "Did you mean 'coder'?" in check("ls", "--agent", "codr").stderr
    assert "reader, coder" in check("ls").stderr


def test_a_broken_or_missing_config_is_never_replaced_by_the_defaults(team, home, monkeypatch):
    (home / "nodgate.yaml").write_text(TEAM.replace("trust: 0", "trsut: 0"))
    result = check("ls")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "line 4" in result.stderr
    monkeypatch.setenv("NODGATE_CONFIG", str(home / "elsewhere.yaml"))
    assert "does not exist" in check("ls").stderr


@pytest.mark.parametrize(
    ("words", "risk"),
    [
        (["mcp__stripe__refund", '{"amount": 20}'], "high"),
        (["github/get_issue"], "medium"),
        (["Read", ".env"], "high"),
        (["Read", "file_path=a.py"], "low"),
        (["exec", "A=1 ls"], "low"),
    ],
)
def test_any_tool_can_be_checked(words, risk):
    assert answers(check("--json", "--tool", *words))[0]["risk"] == risk


@pytest.mark.parametrize("given", ["{oops", "twenty"])
def test_arguments_that_cannot_be_read_are_refused(given):
    result = check("--tool", "refund", given)
    assert result.exit_code == 2
    assert "JSON" in result.stderr
