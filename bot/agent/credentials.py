"""Which server the agent's side talks to, and with which token."""

import os
from collections.abc import Mapping
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

DEFAULT_URL = "http://127.0.0.1:8787"
LOCAL_ALIASES = {"localhost": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


class SettingsError(Exception):
    """The agent's side cannot tell which server to ask, or must not ask it."""


def save_token(url: str, token: str) -> Path:
    """Keep a token for this user's agents, in a file named after the one server that may be sent it."""
    path = _token_file(_canonical(url))
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    draft = path.with_name(f".{os.urandom(8).hex()}")
    draft.touch(mode=0o600, exist_ok=False)
    draft.write_text(token + "\n", encoding="utf-8")
    return draft.replace(path)


def find_server(env_file: Path | None = None) -> tuple[str, str]:
    """The server's base URL and the agent's token."""
    settings = _settings(env_file)
    url = _canonical(settings.get("NODGATE_URL") or _local_url(settings.get("NODGATE_LISTEN")))
    in_clear = url.startswith("http:") and not is_loopback(url)
    if in_clear and settings.get("NODGATE_ALLOW_HTTP", "").lower() not in ("1", "true", "yes"):
        raise SettingsError(
            f"{url} would carry the token unencrypted. "
            "Use https://, or set NODGATE_ALLOW_HTTP=1 on a network that you trust."
        )
    token = settings.get("NODGATE_TOKEN") or _saved_token(url)
    if not (token.isascii() and token.isprintable() and len(token.split()) == 1):
        raise SettingsError(
            "The token is not one word. Set NODGATE_TOKEN to what `nodgate token agent` prints."
        )
    return url, token


def user_folder() -> Path:
    # Not platformdirs: on macOS its config folder is nodgate's home, and its import would slow every hook.
    configured = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    return (configured if configured.is_absolute() else Path.home() / ".config") / "nodgate"


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def child_environment() -> dict[str, str]:
    """The environment for a program that we gate: it has no need of our token."""
    return {name: value for name, value in os.environ.items() if name != "NODGATE_TOKEN"}


def _settings(env_file: Path | None) -> dict[str, str]:
    from_file: Mapping[str, str | None] = {}
    if env_file:
        from dotenv import dotenv_values

        try:
            with env_file.open(encoding="utf-8-sig") as stream:
                from_file = dotenv_values(stream=stream)
        except (OSError, UnicodeError) as error:
            raise SettingsError(f"Cannot read {env_file} as UTF-8 text: {error}") from None
    pairs = [*from_file.items(), *os.environ.items()]
    return {name: value.strip() for name, value in pairs if value and value.strip()}


def _local_url(listen: str | None) -> str:
    files = sorted(
        (user_folder() / "tokens").glob("http*"), key=lambda file: file.stat().st_mtime_ns, reverse=True
    )
    saved = [unquote(file.name) for file in files]
    if not listen:
        return saved[0] if saved else DEFAULT_URL
    host, _, port = listen.rpartition(":")
    url = _canonical(f"http://{host or '127.0.0.1'}:{port}")
    return next((known for known in saved if urlsplit(known).netloc == urlsplit(url).netloc), url)


def _canonical(url: str) -> str:
    """One spelling for each server, so that the saved token is found however its address was typed."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
        if parts.scheme not in ("http", "https") or not host or "@" in parts.netloc or parts.query:
            raise ValueError
    except ValueError:
        raise SettingsError(
            f"The server's address is not valid. Write NODGATE_URL like {DEFAULT_URL}, "
            "and NODGATE_LISTEN like 127.0.0.1:8787."
        ) from None
    if parts.scheme == "http" or host != "localhost":  # a certificate is checked against the name as typed
        host = LOCAL_ALIASES.get(host, host)
    address = (f"[{host}]" if ":" in host else host) + (f":{port}" if port is not None else "")
    return f"{parts.scheme}://{address}{parts.path.rstrip('/')}"


def _saved_token(url: str) -> str:
    try:
        return _token_file(url).read_text(encoding="utf-8-sig").strip()
    except (OSError, UnicodeError):
        raise SettingsError(
            f"No token for {url}. Start `nodgate serve` once as this user, "
            "or set NODGATE_TOKEN to what `nodgate token agent default` prints."
        ) from None


def _token_file(url: str) -> Path:
    return user_folder() / "tokens" / quote(url, safe="")
