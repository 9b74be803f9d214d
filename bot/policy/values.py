"""One value against one glob, read as what it is: a path, a URL, addresses or plain text.

A rule that loosens uses `matches_all`: the value must match however a tool reads it. A rule that tightens
uses `may_match`: it is enough that some tool could read the value as a match.
"""

import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from bot.policy.globs import fold, matches, resembles
from bot.risk.paths import WorkingDir, normalise, within

_URL = re.compile(r"([\w+*-]{1,32})://([^/?#]*)(.*)", re.S)
_HOST = re.compile(r"(?:[a-z0-9._-]+|\[[0-9a-f:]+\])(?::[0-9]+)?")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
_ADDRESS = r"[\w.+'=-]+@[A-Za-z0-9.-]+"
_MAILBOX = re.compile(rf"({_ADDRESS})|[^<>@]*<({_ADDRESS})>")
_LIST = re.compile(r"[,;\r\n]")
_ANY_LIST = re.compile(r"[,;\r\n&|`()]")  # also as a shell would part it
_STATEMENTS = re.compile(";")
_WORDS = re.compile(r"[\s,;<>\"'()]+")
_CLIMBS = re.compile(r"(?:^|[/\\\s=])\.\.(?:$|[/\\\s;?#])")
_HOME = re.compile(r"^(?:/root|/(?:home|[Uu]sers)/[^/]+)(?=/|$)")
_ROOTED = re.compile(r"[/~]|[A-Za-z]:[/\\]|\$\{?HOME")


def matches_all(pattern: str, text: str, workdir: WorkingDir, *, is_path: bool) -> bool:
    if pattern in ("*", text) and not is_path:
        return True
    if is_path:
        return _surely_path(pattern, text, workdir)
    if _URL.match(pattern) or _URL.match(text):
        return _surely_url(pattern, text)
    # `SELECT *` is about a sentence, which may hold commas; `dev-*` is about a name, and commas list names.
    sentence = " " in pattern
    pieces = [piece.strip() for piece in (_STATEMENTS if sentence else _LIST).split(text) if piece.strip()]
    if "@" in pattern and not sentence:
        return bool(pieces) and all(_surely_address(pattern, piece) for piece in pieces)
    if _ROOTED.match(pattern):
        return bool(pieces) and all(_surely_path(pattern, piece, WorkingDir(None, None)) for piece in pieces)
    return bool(pieces) and all(matches(pattern, piece) and not climbs(pattern, piece) for piece in pieces)


def may_match(patterns: tuple[str, ...], text: str, workdir: WorkingDir, *, is_path: bool) -> bool:
    folded = fold(text)
    readings = {folded, *map(fold, set(_ANY_LIST.split(text)))}
    if "@" in folded:
        readings.update(word.rstrip(".") for word in _WORDS.split(folded) if "@" in word)
    if "://" in folded or any("://" in pattern for pattern in patterns):
        address = folded.replace("\\", "/")
        if url := _URL.match(address) or _URL.match(f"https://{address}"):
            readings.update(_spellings(*url.groups()))
    if any(resembles(pattern, reading) for pattern in patterns for reading in readings):
        return True
    return any(_possibly_path(pattern, text, workdir) for pattern in patterns if is_path or "/" in pattern)


def climbs(pattern: str, text: str) -> bool:
    """Whether a wildcard would stand for a `..`, and so lead out of the place that the pattern names."""
    return ".." in text and len(_CLIMBS.findall(text)) > len(_CLIMBS.findall(pattern))


def _surely_path(pattern: str, path: str, workdir: WorkingDir) -> bool:
    full = normalise(path, workdir)
    if pattern == "*":
        return True
    if "$" in full or climbs("", full):
        return False
    if _ROOTED.match(pattern):
        return matches(_path_glob(pattern), full)
    # A relative pattern starts at the project.
    relative = within(full, workdir)
    return bool(relative and matches(_path_glob(pattern), relative))


def _possibly_path(pattern: str, path: str, workdir: WorkingDir) -> bool:
    glob = _path_glob(pattern)
    full = fold(normalise(path.strip().removeprefix("file://"), workdir))
    at_home = _HOME.sub("~", full)
    globs = [glob]
    if not _ROOTED.match(glob):
        globs.append(f"*/{glob}")  # at any depth
    elif full[0] == "~":
        globs.append(_HOME.sub("~", glob))
    return any(resembles(one, form) for one in globs for form in (full, f"{full}/", at_home))


def _path_glob(pattern: str) -> str:
    """A trailing slash means all that is in the folder."""
    return normalise(f"{pattern}*" if pattern.endswith("/") else pattern, WorkingDir(None, None))


def _surely_address(pattern: str, text: str) -> bool:
    mailbox = _MAILBOX.fullmatch(text)
    address = mailbox and (mailbox[1] or mailbox[2])
    return bool(address and address.isascii() and matches(pattern.lower(), address.lower()))


def _surely_url(pattern: str, text: str) -> bool:
    """Scheme, host and path are compared apart, so that a wildcard in one cannot reach into the next."""
    wanted, url = _URL.match(pattern if "://" in pattern else f"*://{pattern}"), _URL.match(text)
    if not wanted or not url or re.search(r"[\s\\\x00-\x1f]|[,;]\w{1,32}://", text):
        return False
    scheme, path = url[1].lower(), url[3] if url[3].startswith("/") else f"/{url[3]}"
    port = _DEFAULT_PORTS.get(scheme, "")
    host, host_glob = url[2].lower().removesuffix(port), wanted[2].lower().removesuffix(port)
    path_glob = wanted[3] or ("*" if host_glob.endswith("*") else "/")
    # `https://example.com*` is not for example.com.evil.test.
    host_glob = re.sub(r"(?<=\w)\*$", "", host_glob)
    return (
        url[2].isascii()
        and bool(_HOST.fullmatch(host))
        and matches(wanted[1].lower(), scheme)
        and matches(host_glob, host)
        and matches(path_glob, path)
        and not climbs("", unquote(unquote(path)))
    )


def _spellings(scheme: str, authority: str, rest: str) -> Iterator[str]:
    """The ways to write a URL that reach the same place."""
    host = unquote(authority.rpartition("@")[2])
    name = re.sub(r"\.?(?::[0-9]*)?$", "", host, count=1)
    path = posixpath.normpath("/" + unquote(re.split("[?#]", rest, maxsplit=1)[0]).lstrip("/")).casefold()
    for place in {host, name}:
        for tail in {rest, path, f"{path.rstrip('/')}/", ""}:
            yield from (f"{start}{place}{tail}" for start in (f"{scheme}://", "https://", "http://", ""))
