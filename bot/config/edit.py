"""Changing nodgate.yaml from a command, so that it still reads as its owner wrote it."""

import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.resolver import VersionedResolver

from bot.config.errors import ConfigError, read_text
from bot.config.load import load_config, parse_config
from bot.config.syntax import plain_spaces

_LOCK_WAIT = 10


class _AsWritten(VersionedResolver):
    """Converts only what is written back the same, so that `+1555` or `0.50` in a rule is not changed."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        if kind is ScalarNode and not re.fullmatch(r"0|-?[1-9][0-9]*|true|false|null|Null|NULL|~|<<|", value):
            return self.DEFAULT_SCALAR_TAG
        return super().resolve(kind, value, implicit)


@contextmanager
def editing(path: Path) -> Iterator[CommentedMap]:
    with rewriting(path) as (before, after):
        yaml = YAML()
        yaml.Resolver = _AsWritten
        yaml.preserve_quotes = True
        yaml.width = 4096
        yaml.indent(mapping=2, sequence=4, offset=2)
        document = yaml.load(plain_spaces(before))
        yield document
        yaml.dump(document, after)


@contextmanager
def rewriting(path: Path) -> Iterator[tuple[str, io.StringIO]]:
    """Yields the text, and where to write the new one. The file is replaced whole, by a valid config only."""
    target = path.resolve()
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    load_config(path)  # a missing or broken file is reported as such, before a lock is made beside it
    with _writing(path):
        lock.acquire(timeout=_LOCK_WAIT)
    try:
        before, after = load_config(path).text, io.StringIO()
        yield before, after
        parse_config(after.getvalue(), f"{path} (not changed), after this edit")
        if read_text(path) != before:  # a text editor takes no lock
            raise ConfigError(f"{path} was saved by another program meanwhile. Try again.")
        with _writing(path):
            _replace(target, after.getvalue())
    finally:
        lock.release()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except Timeout:
        raise ConfigError(f"Another command is changing {path}. Try again when it has finished.") from None
    except OSError as error:
        raise ConfigError(f"{path} cannot be changed: {error.strerror}. Edit it by hand.") from None


def _replace(target: Path, text: str) -> None:
    newline = "\r\n" if b"\r\n" in target.read_bytes() else "\n"
    handle, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    try:
        with open(handle, "w", encoding="utf-8", newline=newline) as file:
            file.write(text)
            file.flush()
            os.fsync(handle)
        shutil.copymode(target, draft)
        with suppress(PermissionError, AttributeError):  # under sudo, the server must still read it
            os.chown(draft, target.stat().st_uid, target.stat().st_gid)
        os.replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)
