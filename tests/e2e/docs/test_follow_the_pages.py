"""A reader follows each page: saves its configs, types its commands, and taps Approve.

Every command must succeed. In a `console` block, it must also print the lines that the page shows under it.
"""

import asyncio
import json
import os
import re
import shutil

import pytest

from storage import heartbeats
from tests.e2e.docs.pages import ROOT, blocks, commands_in, examples
from tests.fakes.chat import eventually
from tests.setup.terminal import Terminal, typed
from tests.setup.test_service import SYSTEMCTL

# Programs that the pages run once they are approved.
STAND_INS = ("npm", "terraform", "deploy.sh")

# These show a number, hash or address that only the reader has, or do not return. Each has tests of its own.
NOT_TYPED = ("webhook resend 42", "audit verify --head", "move postgresql:", "serve")

RECORDED = {
    "type": "assistant",
    "cwd": "/srv/shop",
    "message": {"content": [{"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": "ls"}}]},
}


class Reader:
    def __init__(self, nodgate, open_chat):
        self.nodgate = nodgate
        self.open_chat = open_chat
        self.folder = nodgate.folder / "shop"
        self.chat = None
        self.tapped = []
        self.folder.mkdir()
        for name, text in {**dict.fromkeys(STAND_INS, "#!/bin/sh\n"), "systemctl": SYSTEMCTL}.items():
            (self.folder / name).write_text(text)
            (self.folder / name).chmod(0o755)
        nodgate.extra_env = {"PATH": str(self.folder), "CLAUDE_CONFIG_DIR": str(nodgate.folder / ".claude")}

    async def follow(self, page, section=""):
        for language, text in examples(page, section):
            if language == "yaml":
                self.save(text, "programs.yaml" if page.name == "programs.md" else "nodgate.yaml")
            elif language == "sh":
                for words in commands_in(text):
                    if not " ".join(words).startswith(NOT_TYPED):
                        await self.type(*words)
            elif language == "console":
                for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                    command, *shown = step.splitlines()
                    printed = await self.type(*next(commands_in(command)))
                    assert set(shown) <= set(printed.splitlines()), f"{command}\n{printed}"

    def save(self, text, name):
        self.nodgate.home.mkdir(mode=0o700, exist_ok=True)
        (self.nodgate.home / name).write_text(text)

    async def type(self, *words):
        words = [re.sub("^~", str(self.nodgate.folder), word) for word in words]
        given = "a-made-up-secret\n"
        if words[0] == "connect" and not self.chat:
            self.chat = await self.open_chat(words[1])
            given = typed(self.nodgate.use(self.chat).bots[words[1]])
        terminal = await Terminal.start(
            self.nodgate, self.nodgate.folder / "screen", *words, input=given, cwd=self.folder
        )
        tapping = asyncio.create_task(self.tap_every_card())
        try:
            if words[0] in ("connect", "pair"):
                await self.send(await terminal.code(), words)
            return await terminal.exits()
        finally:
            tapping.cancel()
            terminal.process.kill()

    async def send(self, code, words):
        user = self.chat.users[words[0] == "pair"]
        in_a_group = words[0] == "connect" and (words[1] == "slack" or "--channel" in words)
        await self.chat.say(user, self.chat.groups[0] if in_a_group else user, f"/start {code}")

    async def tap_every_card(self):
        """Approves, or answers a question with "1", which is also its first choice."""
        while self.chat:
            await eventually(self.waiting, 90)
            user, card = self.waiting()[0]
            self.tapped.append(card)
            if "✅ Approve" in card.buttons:
                await self.chat.tap(user, card, "✅ Approve")
            else:
                await self.chat.say(user, user, "1", reply_to=card)

    def waiting(self):
        ana, ben = self.chat.users[:2]
        return [
            (user, post)
            for user, place in ((ana, ana), (ana, self.chat.groups[0]), (ben, ben))
            for post in self.chat.posts_in(place)
            if post.buttons and not any(post is it for it in self.tapped)
        ]


@pytest.fixture
async def reader(nodgate, open_chat):
    yield Reader(nodgate, open_chat)
    if (nodgate.folder / "pid").exists():
        await nodgate.cli("service", "uninstall")
        await eventually(lambda: not nodgate.read(lambda tx, _: heartbeats.live(tx)), 60)


@pytest.mark.parametrize("name", ["setup", "phone", "tuning", "policy", "risk", "programs", "lookups"])
async def test_a_page_can_be_followed_from_an_empty_home(reader, name):
    (reader.folder / "calls.jsonl").write_text('{"tool": "Bash", "arguments": {"command": "ls"}}\n')
    await reader.follow(ROOT / f"docs/{name}.md")


@pytest.mark.parametrize("name", ["questions", "digest", "inbox", "replay", "config", "operations"])
async def test_a_page_can_be_followed_in_a_home_that_is_in_use(reader, nodgate, telegram, name):
    reader.chat = telegram
    webhook = {"webhook": f"{nodgate.url}/unused"}
    await nodgate.spawn(
        webhook,
        agents={"default": {"approvers": ["ana"], "channels": ["telegram"]}},
        flows={"jump-host": {"approvers": ["ana"], **webhook}},
    )
    (reader.folder / "draft.yaml").write_text((nodgate.home / "nodgate.yaml").read_text())
    for log in (".claude/projects", ".codex/sessions"):
        (nodgate.folder / log).mkdir(parents=True)
        (nodgate.folder / log / "session.jsonl").write_text(json.dumps(RECORDED) + "\n")
    await reader.follow(ROOT / f"docs/{name}.md")


async def test_the_page_on_runtimes_can_be_followed_once_a_phone_is_paired(reader, nodgate):
    page = ROOT / "docs/runtimes.md"
    await reader.type("connect", "telegram", "--no-test-card")
    await nodgate.launch()
    (nodgate.folder / "deployer.env").write_text(f"NODGATE_TOKEN={nodgate.token('default')}\n")
    await reader.follow(page, "Scripts")
    await reader.follow(page, "Server and token")
    await nodgate.stop()
    await reader.follow(page, "Coding agents")


async def test_four_commands_lead_to_a_gated_claude_code_and_scripts_can_then_ask(reader, nodgate):
    readme = ROOT / "README.md"
    [(_, commands)] = examples(readme, "Gate a coding agent")
    assert len(commands.splitlines()) == 4
    await reader.follow(readme, "Gate a coding agent")

    hooks = json.loads((nodgate.folder / ".claude/settings.json").read_text())["hooks"]
    call = {
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "git push --force"},
    }
    hook = await asyncio.create_subprocess_shell(
        hooks["PreToolUse"][0]["hooks"][0]["command"],
        env=nodgate.env | {"CLAUDE_CODE_SESSION_ATTENDED": "0"},
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
    )
    answer = asyncio.create_task(hook.communicate(json.dumps(call).encode()))
    me = reader.chat.users[0]
    card = await reader.chat.card(me, "git push --force")
    await reader.chat.tap(me, card, "Approve")
    assert json.loads((await answer)[0])["hookSpecificOutput"]["permissionDecision"] == "allow"

    await reader.follow(readme, "Ask from a script or a framework")
    assert reader.chat.posts_in(me, "terraform apply")


async def test_the_readme_leads_a_team_to_its_first_approval_in_slack(reader):
    await reader.follow(ROOT / "README.md", "Approve as a team in Slack")
    assert reader.chat.posts_in(reader.chat.groups[0], "Publish the report?")


@pytest.mark.parametrize(("choice", "runs"), [("Approve", True), ("Deny", False)])
async def test_the_api_pages_script_runs_the_call_only_if_it_is_approved(
    nodgate, telegram, needs, choice, runs
):
    needs(shutil.which("curl") and shutil.which("jq"), "curl or jq")
    await nodgate.start()
    env = {"PATH": os.defpath, "NODGATE_URL": nodgate.url, "NODGATE_TOKEN": nodgate.token()}
    script = "npm() { touch installed; }\n" + blocks(ROOT / "docs/api.md", "sh")[0]
    shell = await asyncio.create_subprocess_shell(script, env=env, cwd=nodgate.folder)
    ana = telegram.users[0]
    await telegram.tap(ana, await telegram.card(ana, "npm install"), choice)
    await shell.wait()
    assert (nodgate.folder / "installed").exists() == runs
