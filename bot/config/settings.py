"""Settings from the environment and a .env file. Never the current folder's: a repository could plant one."""

import io
import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from dotenv.parser import parse_stream
from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)

from adapters import PLATFORMS
from bot.config.errors import ConfigError, quoted, read_text, suggestion
from bot.config.values import is_web_address

_LISTEN = re.compile(r"(?:(?P<host>[\w.-]+|\[[0-9A-Fa-f:.]+\]):)?(?P<port>[0-9]{1,5})")
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def _listen(text: str) -> str:
    match = _LISTEN.fullmatch(text.removeprefix("http://").removesuffix("/"))
    if not match or int(match["port"]) > 65535:
        raise ValueError("should be a host and port, such as 127.0.0.1:8787 or [::1]:8787")
    return f"{match['host'] or '127.0.0.1'}:{match['port']}"


def _database_url(text: str) -> str:
    url = re.sub(r"^postgres(ql)?(\+\w+)?://", "postgresql://", text)
    if not re.match("postgresql://|sqlite:///(/|[A-Za-z]:)", url):
        raise ValueError("should start with postgresql://, or be sqlite:/// and then a file's full path")
    return url


def _web_address(text: str) -> str:
    if not is_web_address(text):
        raise ValueError("should be an address that starts with http:// or https://")
    return text


def _default_home() -> Path:
    return user_data_path("nodgate", appauthor=False)


_WebAddress = Annotated[str, AfterValidator(_web_address)]
_Lower = BeforeValidator(lambda word: {"warn": "warning"}.get(word.lower(), word.lower()))


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    home: Path = Field(default_factory=_default_home)
    config: Path = Field(default_factory=lambda known: known["home"] / "nodgate.yaml")
    database_url: Annotated[str, AfterValidator(_database_url)] = Field(
        default_factory=lambda known: f"sqlite:///{known['home'] / 'nodgate.db'}", repr=False
    )
    listen: Annotated[str, AfterValidator(_listen)] = "127.0.0.1:8787"
    vault_key: SecretStr | None = None
    log_level: Annotated[Literal["debug", "info", "warning", "error", "critical"], _Lower] = "info"
    log_format: Annotated[Literal["text", "json"], _Lower] = "text"
    tls_cert: Path | None = None
    tls_key: Path | None = None
    public_url: _WebAddress | None = None
    api_urls: Mapping[str, _WebAddress] = Field(default_factory=dict, repr=False)

    @model_validator(mode="after")
    def _tls_is_whole(self) -> Self:
        if (self.tls_cert is None) != (self.tls_key is None):
            raise ValueError("Set both NODGATE_TLS_CERT and NODGATE_TLS_KEY, or neither")
        return self

    @property
    def programs(self) -> Path:
        return self.home / "programs.yaml"

    @property
    def has_database(self) -> bool:
        """False for a home that is not set up, which a command that only looks should leave so."""
        return "database_url" in self.model_fields_set or (self.home / "nodgate.db").exists()

    @property
    def host(self) -> str:
        return self.listen.rpartition(":")[0].strip("[]")

    @property
    def port(self) -> int:
        return int(self.listen.rpartition(":")[2])

    @property
    def url(self) -> str:
        """Where people's browsers find the server."""
        return self.public_url.rstrip("/") if self.public_url else self.local_url

    @property
    def local_url(self) -> str:
        """Where programs on this machine find it."""
        host = _LOOPBACK.get(self.host, self.host)
        return f"{'https' if self.tls_cert else 'http'}://{f'[{host}]' if ':' in host else host}:{self.port}"

    def api_url(self, platform: str) -> str | None:
        return self.api_urls.get(platform)


_FIELDS = {f"NODGATE_{name.upper()}": name for name in Settings.model_fields if name != "api_urls"}
_API_URLS = {f"NODGATE_{name.upper()}_API_URL": name for name in PLATFORMS}
PATHS = ("NODGATE_HOME", "NODGATE_CONFIG", "NODGATE_TLS_CERT", "NODGATE_TLS_KEY", "SSL_CERT_FILE")
AGENT_SIDE = ("NODGATE_URL", "NODGATE_TOKEN", "NODGATE_ALLOW_HTTP")
KEYS = (*_FIELDS, *_API_URLS, *AGENT_SIDE)
NETWORK = ("HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE")


def load_settings(env_file: Path | None = None) -> Settings:
    found = {
        key: (_value(key, text, Path()), "The environment")
        for key in KEYS
        if (text := os.environ.get(key, "").strip())
    }
    home = Path(found["NODGATE_HOME"][0]) if "NODGATE_HOME" in found else _default_home()
    if env_file or os.path.exists(home / ".env"):
        found = _read_env_file(env_file or home / ".env") | found
    for key in NETWORK:  # libraries look for these in the environment
        if key in found and not (os.environ.get(key) or os.environ.get(key.lower())):
            os.environ[key] = found[key][0]
    fields: dict[str, Any] = {name: found[key][0] for key, name in _FIELDS.items() if key in found}
    try:
        return Settings(
            **fields, api_urls={name: found[key][0] for key, name in _API_URLS.items() if key in found}
        )
    except ValidationError as error:
        first = error.errors()[0]
        problem = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
        for key, name in (_FIELDS | _API_URLS).items():
            if name in first["loc"]:
                problem = f"{found[key][1]}: {key} {problem}"
        raise ConfigError(f"{problem}.") from None


def _value(key: str, text: str, folder: Path) -> str:
    if key in PATHS:
        return os.path.abspath(folder / os.path.expanduser(os.path.expandvars(text)))
    return text


def _read_env_file(path: Path) -> dict[str, tuple[str, str]]:
    """Each value, and where it stands. A relative path starts from the file's own folder."""
    found = {}
    for binding in parse_stream(io.StringIO(read_text(path))):
        source = binding.original.string
        line = binding.original.line + source[: len(source) - len(source.lstrip())].count("\n")
        where, key, text = f"{path}, line {line}", binding.key, (binding.value or "").strip()
        if binding.error or (key and binding.value is None) or "\0" in source:
            raise ConfigError(f"{where}: write each setting as NAME=value, and close any quote.")
        if key and key.upper() in NETWORK:
            key = key.upper()
        if key in (*KEYS, *NETWORK):
            if text.startswith(tuple("“”‘’„")):
                raise ConfigError(f"{where}: these are curly quotes. Use straight ones, or none.")
            if text and not text.startswith("#"):
                found[key] = _value(key, text, path.parent), where
        elif key and ("NODGATE_" in key.upper() or get_close_matches(key.upper(), KEYS, cutoff=0.9)):
            fix = "Run `nodgate vault set` for it." if re.search("(BOT|APP)_TOKEN|SECRET", key) else None
            raise ConfigError(f"{where}: {quoted(key)} is not a setting. {fix or suggestion(key, KEYS)}")
    return found
