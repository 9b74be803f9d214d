import json
import shlex

import pytest
from ruamel.yaml import YAML

from tests.agent import broken_servers as broken
from tests.agent.agent_side import NODGATE, finish
from tests.agent.payloads import BEFORE

THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "./lint.sh"}]}
PLACES = {
    "claude-code": (".claude/settings.json", ["PreToolUse", "PermissionRequest"], 600),
    "codex": (".codex/hooks.json", ["PreToolUse", "PermissionRequest"], 600),
    "gemini": (".gemini/settings.json", ["BeforeTool"], 600_000),
    "cursor": (".cursor/hooks.json", ["beforeShellExecution", "beforeMCPExecution"], 600),
    "hermes": (".hermes/config.yaml", ["pre_tool_call"], 300),
}


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize("case", BEFORE, ids=lambda case: case.runtime)
def test_the_installed_command_works_and_waits_less_than_the_runtime_does(user, case):
    file, events, timeout = PLACES[case.runtime]
    with broken.serving(broken.unauthorised) as (url, seen):
        write(user.cwd / "my agent.env", f"NODGATE_URL={url}\nNODGATE_TOKEN=filed\n")
        assert user.run("--env-file", "my agent.env", "hook", "install", case.runtime).returncode == 0
        hooks = YAML(typ="safe").load(user.home / file)["hooks"]
        assert list(hooks) == events
        [entry] = hooks[events[0]]
        [handler] = entry.get("hooks", [entry])
        hook = user.spawn("sh", "-c", f"cd /; {handler['command']}")
        hook.stdin.write(json.dumps(case.payload("ls")))
        assert case.denial(json.loads(finish(hook).stdout))
    assert handler["timeout"] == timeout
    assert 280 < int(json.loads(seen[0][3])["timeout"][:-1]) < min(timeout, 600)


def test_install_merges_changes_nothing_the_second_time_and_is_undone_exactly(user):
    original = json.dumps(
        {"model": "ü", "hooks": {"PreToolUse": [THEIRS], "Stop": []}}, indent=4, ensure_ascii=False
    )
    path = write(user.home / ".claude/settings.json", original + "\n")
    path.chmod(0o640)
    assert "deny every call" in user.run("hook", "install", "claude-code").stderr
    installed = path.read_text()
    theirs, ours = json.loads(installed)["hooks"]["PreToolUse"]
    assert (theirs, ours["hooks"][0]["onFailure"], path.stat().st_mode & 0o777) == (THEIRS, "block", 0o640)
    assert "already" in user.run("hook", "install", "claude-code").stdout
    assert path.read_text() == installed
    assert "Removed" in user.run("hook", "uninstall", "claude-code").stdout
    assert path.read_text() == original + "\n"
    assert "not in" in user.run("hook", "uninstall", "claude-code").stdout


def test_an_earlier_entry_is_replaced_and_its_neighbour_kept(user):
    by_hand = {"type": "command", "command": "'/old place/nodgate' --env-file x hook claude-code"}
    group = {**THEIRS, "hooks": [by_hand, *THEIRS["hooks"]]}
    path = write(
        user.home / ".claude/settings.json", "\ufeff" + json.dumps({"hooks": {"PreToolUse": [group]}})
    )
    user.run("hook", "install", "claude-code", "--timeout", "3600")
    theirs, ours = json.loads(path.read_text())["hooks"]["PreToolUse"]
    assert theirs == THEIRS
    assert shlex.split(ours["hooks"][0]["command"]) == [NODGATE, "hook", "claude-code", "--timeout", "3600"]


@pytest.mark.parametrize(
    "original",
    [
        "# mine\nmodel:\n  name: 'x'  # why\ntools:\n  - a\nhooks:\n  pre_tool_call:\n    - command: lint\n",
        "model:\n  at: 18:30\n  on: yes\ntools:\n- a\n",
        "model:\n    name: x\n",
        "# nothing yet\n",
    ],
)
def test_yaml_keeps_its_comments_and_layout(user, original):
    path = write(user.home / ".hermes/config.yaml", original)
    user.run("hook", "install", "hermes")
    assert path.read_text().startswith(original)
    assert YAML(typ="safe").load(path)["hooks"]["pre_tool_call"][-1]["fail_closed"] is True
    user.run("hook", "uninstall", "hermes")
    assert path.read_text() == original


def test_a_comment_that_follows_our_entry_outlives_it(user):
    path = write(user.home / ".hermes/config.yaml", "hooks: {}\n# about the model\nmodel: x\n")
    user.run("hook", "install", "hermes")
    assert "# about the model" in path.read_text()
    assert list(YAML(typ="safe").load(path)["hooks"]) == ["pre_tool_call"]
    user.run("hook", "uninstall", "hermes")
    assert path.read_text() == "# about the model\nmodel: x\n"


@pytest.mark.parametrize(
    ("runtime", "text"),
    [
        ("gemini", '{\n// mine\n"key": "secret"}'),
        ("gemini", '["secret"]'),
        ("gemini", '{"hooks": "secret"}'),
        ("gemini", '{"hooks": {"BeforeTool": "secret"}}'),
        ("gemini", '{"a": "secret", "a": 2}'),
        ("hermes", "key: secret\n  bad: [\n"),
    ],
)
def test_a_file_that_cannot_be_understood_is_left_alone_and_not_quoted(user, runtime, text):
    path = write(user.home / PLACES[runtime][0], text)
    done = user.run("hook", "install", runtime)
    assert (done.returncode, path.read_text()) == (1, text)
    assert "left as it is" in done.stderr
    assert "secret" not in done.stderr


def test_a_linked_settings_file_stays_a_link(user):
    real = write(user.home / "dotfiles/hooks.json", "")
    link = user.cwd / "hooks.json"
    link.symlink_to(real)
    user.run("hook", "install", "cursor", "--file", link)
    assert link.is_symlink()
    assert json.loads(real.read_text())["version"] == 1


def test_the_project_and_a_moved_folder_are_honoured(user):
    user.run("hook", "install", "claude-code", "--project")
    user.run("hook", "install", "codex", env={"CODEX_HOME": str(user.cwd / "codex")})
    user.run("hook", "uninstall", "gemini")
    assert (user.cwd / ".claude/settings.local.json").exists()
    assert (user.cwd / "codex/hooks.json").exists()
    assert not list(user.home.iterdir())
