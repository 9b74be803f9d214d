"""The pinned coding agents, each with an empty environment, a new home, a made-up key and no telemetry."""

import asyncio
import json
import os
import platform
import shlex
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.fakes.chat import eventually
from tests.harness import NODGATE

INSTALLED = Path(__file__).parents[2] / ".real"
PACKAGES = INSTALLED / "agents/node_modules"
LINUX = {"x86_64": "linux-x64", "aarch64": "linux-arm64"}.get(platform.machine())
KEY = "made-up-key-for-a-scripted-model"
PATIENCE = 240  # seconds; these programs start slowly on a busy machine


class Runtime:
    name: str
    program: tuple  # how it starts in a terminal
    headless: tuple  # the further words that run one prompt, with its own permission prompts off

    def __init__(self, folder, model):
        self.model, self.home, self.project = model, folder / "user", folder / "shop"
        for made in (self.home, self.project, folder / "tmp"):
            made.mkdir()
        subprocess.run(["git", "init", "--quiet", "--initial-branch=fix-login", self.project], check=True)
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "PATH": f"{INSTALLED}/node/bin:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
        }
        self._processes = []
        self._tmux = ["tmux", "-S", str(folder / "tmux"), "-f", "/dev/null"]
        self.configure()

    def configure(self):
        raise NotImplementedError

    def shell(self, command):
        """The model's call that runs a command."""
        raise NotImplementedError

    def write(self, path, content):
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))

    async def nodgate(self, *words, program=NODGATE, **env):
        return await self._output([program, *words], env)

    async def run(self, *words, prompt="Fix the login form"):
        """One turn without a terminal. Gives what it printed."""
        return await self._output([*self.program, *(words or self.headless), prompt], {})

    async def _output(self, argv, env):
        process = await asyncio.create_subprocess_exec(
            *argv,
            cwd=self.project,
            env=self.env | env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self._processes.append(process)
        output = (await asyncio.wait_for(process.communicate(), PATIENCE))[0].decode()
        print(output)  # shown if the test fails
        return output

    def open_terminal(self, *words):
        command = shlex.join(map(str, [*self.program, *words]))
        self._terminal("new-session", "-d", "-x", "160", "-y", "60", "-c", self.project, command)

    def screen(self):
        return self._terminal("capture-pane", "-p", "-J")

    async def shows(self, text):
        async def look():
            await asyncio.sleep(0.3)
            return text in self.screen()

        await eventually(look, PATIENCE / 2)

    def press(self, *keys):
        self._terminal("send-keys", *keys)

    async def type(self, text):
        self.press("-l", text)
        await self.shows(text)
        await asyncio.sleep(0.5)  # an Enter that comes with the text is taken for part of a paste
        self.press("Enter")

    def _terminal(self, *words):
        return subprocess.run([*self._tmux, *words], env=self.env, capture_output=True, text=True).stdout

    async def close(self):
        print(self.screen())
        self._terminal("kill-server")
        for process in self._processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()


class ClaudeCode(Runtime):
    name = "claude-code"
    program = (PACKAGES / f"@anthropic-ai/claude-code-{LINUX}/claude",)
    headless = ("--allowedTools=Bash", "--permission-mode=default", "-p")

    def configure(self):
        self.env |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        answered = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]]},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        self.write(".claude.json", answered)

    def shell(self, command):
        return "Bash", {"command": command}


class Codex(Runtime):
    name = "codex"
    program = ("node", PACKAGES / "@openai/codex/bin/codex.js")
    untrusted = ("exec", "--skip-git-repo-check", "-s", "danger-full-access")
    headless = (*untrusted, "--dangerously-bypass-hook-trust")

    def configure(self):
        self.env["SCRIPTED_KEY"] = KEY
        settings = f"""
            model = "scripted"
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            features.plugins = false
            [model_providers.scripted]
            name = "scripted"
            base_url = "{self.model.url}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"
            [projects."{self.project}"]
            trust_level = "trusted"
        """
        self.write(".codex/config.toml", settings)

    def shell(self, command):
        return "exec_command", {"cmd": command}


class Gemini(Runtime):
    name = "gemini"
    program = ("node", PACKAGES / "@google/gemini-cli/bundle/gemini.js", "-m", "gemini-2.5-flash")
    headless = ("--yolo", "-p")

    def configure(self):
        self.env |= {"GOOGLE_GEMINI_BASE_URL": self.model.url, "GEMINI_API_KEY": KEY}
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.write(".gemini/settings.json", settings)
        self.write(".gemini/trustedFolders.json", {str(self.project): "TRUST_FOLDER"})

    def shell(self, command):
        return "run_shell_command", {"command": command}


class Hermes(Runtime):
    name = "hermes"
    program = (INSTALLED / "hermes/bin/hermes", "chat")
    untrusted = ("--yolo", "-q")
    headless = ("--accept-hooks", *untrusted)

    def configure(self):
        settings = (
            "model:\n  provider: custom\n  default: scripted\n  context_length: 200000\n"
            f"  base_url: {self.model.url}/v1\n  api_key: {KEY}\n"
            "security:\n  tirith_enabled: false\n  allow_lazy_installs: false\n"
        )
        self.write(".hermes/config.yaml", settings)

    def shell(self, command):
        return "terminal", {"command": command}


class OpenClaw(Runtime):
    name = "openclaw"
    program = ("node", PACKAGES / "openclaw/openclaw.mjs")
    headless = ("agent", "--local", "--agent", "main", "--message")

    def configure(self):
        provider = {"baseUrl": f"{self.model.url}/v1", "apiKey": KEY, "api": "openai-completions"}
        provider["models"] = [{"id": "scripted", "name": "scripted", "contextWindow": 200000}]
        settings = {
            "update": {"checkOnStart": False},
            "models": {"providers": {"scripted": provider}},
            "agents": {"defaults": {"model": "scripted/scripted", "workspace": str(self.project)}},
        }
        self.write(".openclaw/openclaw.json", settings)

    def shell(self, command):
        return "exec", {"command": command}


class OpenCode(Runtime):
    name = "opencode"
    program = (PACKAGES / f"opencode-{LINUX}/bin/opencode",)
    headless = ("run",)

    def configure(self):
        switches = ("MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "AUTOUPDATE")
        self.env |= {f"OPENCODE_DISABLE_{switch}": "1" for switch in switches}
        self.env["npm_config_offline"] = "true"  # it would spend a minute trying to fetch its plugin types
        provider = {"npm": "@ai-sdk/openai-compatible", "models": {"scripted": {}}}
        provider["options"] = {"baseURL": f"{self.model.url}/v1", "apiKey": KEY}
        settings = {"model": "scripted/scripted", "provider": {"scripted": provider}, "share": "disabled"}
        self.write(".config/opencode/opencode.json", settings)

    def shell(self, command):
        return "bash", {"command": command, "description": "A step"}


RUNTIMES = {kind.name: kind for kind in (ClaudeCode, Codex, Gemini, Hermes, OpenClaw, OpenCode)}
