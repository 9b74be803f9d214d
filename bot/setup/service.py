"""Keeps the server running for this user: a systemd user unit on Linux, a launchd agent on macOS."""

import os
import plistlib
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from bot.agent.credentials import user_folder
from bot.errors import invalid

UNIT = """\
# Written by `nodgate service install`.
[Unit]
Description=nodgate, an approval bot for AI agents

[Service]
Type=exec
ExecStart={command}
{environment}
Restart=always
RestartSec=3
UMask=0077
# A core dump would hold the open vault.
LimitCORE=0

[Install]
WantedBy=default.target
"""


class Systemd:
    advice = (
        "Its log: journalctl --user -u nodgate\n"
        "It starts when you log in. To keep it running while you are logged out: loginctl enable-linger"
    )

    def __init__(self) -> None:
        self.file = Path(user_folder()).parent / "systemd/user/nodgate.service"

    def text(self, command: Sequence[str], environment: Mapping[str, str]) -> bytes:
        # systemd expands `$` in a command's arguments, but not in the program's path or the environment.
        words = [_quoted(command[0]), *(_quoted(word).replace("$", "$$") for word in command[1:])]
        lines = [f"Environment={_quoted(f'{name}={value}')}" for name, value in environment.items()]
        return UNIT.format(command=" ".join(words), environment="\n".join(lines)).encode()

    def start(self) -> None:
        for words in (["daemon-reload"], ["enable", self.file.name], ["restart", self.file.name]):
            _run("systemctl", "--user", *words)

    def stop(self) -> None:
        _run("systemctl", "--user", "disable", "--now", self.file.name)


class Launchd:
    def __init__(self) -> None:
        self.file = Path.home() / "Library/LaunchAgents/nodgate.plist"
        self._log = Path.home() / "Library/Logs/nodgate.log"
        self._domain = f"gui/{os.getuid()}"
        self.advice = f"Its log: {self._log}\nIt starts when you log in."

    def text(self, command: Sequence[str], environment: Mapping[str, str]) -> bytes:
        job = {
            "Label": "nodgate",
            "ProgramArguments": list(command),
            "EnvironmentVariables": dict(environment),
        }
        logs = dict.fromkeys(("StandardOutPath", "StandardErrorPath"), str(self._log))
        return plistlib.dumps({**job, **logs, "RunAtLoad": True, "KeepAlive": True, "Umask": 0o077})

    def start(self) -> None:
        self.stop()
        _run("launchctl", "bootstrap", self._domain, str(self.file))

    def stop(self) -> None:
        _run("launchctl", "bootout", f"{self._domain}/nodgate", check=False)  # it fails if none is loaded


def manager() -> Systemd | Launchd:
    if sys.platform not in ("linux", "darwin"):
        raise invalid("`nodgate service` needs systemd or launchd. Run `nodgate serve` yourself.")
    return Launchd() if sys.platform == "darwin" else Systemd()


def install(service: Systemd | Launchd, command: Sequence[str], environment: Mapping[str, str]) -> None:
    was_there = service.file.exists()
    service.file.parent.mkdir(parents=True, exist_ok=True)
    service.file.touch(mode=0o600)
    service.file.write_bytes(service.text(command, environment))
    try:
        service.start()
    except Exception:
        if not was_there:
            service.file.unlink()
        raise


def uninstall(service: Systemd | Launchd) -> bool:
    """Whether it was installed."""
    if not service.file.exists():
        return False
    service.stop()
    service.file.unlink()
    return True


def _quoted(word: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "\n": "\\n", "\r": "\\r"}
    return '"' + "".join(escapes.get(char, char) for char in word) + '"'


def _run(*command: str, check: bool = True) -> None:
    instead = "Without a service manager for this user, run `nodgate serve` yourself."
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise invalid(
            f"Cannot run {command[0]}: {getattr(error, 'strerror', 'it hangs')}. {instead}"
        ) from None
    if check and done.returncode:
        raise invalid(f"`{' '.join(command)}` failed: {done.stderr.strip().rstrip('.')}. {instead}")
