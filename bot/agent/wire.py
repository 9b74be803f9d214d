"""One HTTP exchange. Importing `http.client` would double a hook's time, so plain HTTP does without it."""

import socket
from io import BufferedReader

from bot.agent.credentials import split_url

REPLY_LIMIT = 64 * 2**20


class Untrusted(Exception):
    """The server's certificate was refused, for the reason given."""


def exchange(
    url: str, method: str, path: str, headers: dict[str, str], content: bytes | None, timeout: float
) -> tuple[int, dict[str, str], bytes]:
    """The answer's status, headers (in lower case) and body. Raises ValueError if it is not HTTP."""
    scheme, host, port, base = split_url(url)
    headers = {"Host": url.split("/")[2], "Connection": "close", **headers}
    if method == "POST":
        headers["Content-Length"] = str(len(content or b""))
    lines = [f"{method} {base}{path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
    if not all(line.isprintable() for line in lines):
        raise ValueError("a line break in the request")
    if scheme == "https":
        from bot.agent import tls

        connection = tls.connect(url, timeout)
    else:  # never by proxy, which would see the token
        address = host.encode() if host.isascii() else host  # bytes spare loading the IDNA codec
        connection = socket.create_connection((address, port or 80), timeout)  # type: ignore[arg-type]
    with connection, connection.makefile("rb") as answer:
        connection.sendall("\r\n".join([*lines, "", ""]).encode() + (content or b""))
        if not (first := answer.readline(1024)):
            raise ConnectionError("the connection was closed")
        version, status, *_ = first.split()
        if not version.startswith(b"HTTP/"):
            raise ValueError("not HTTP")
        fields = {}
        while line := answer.readline(65536).strip():
            name, _colon, value = line.decode("latin-1").partition(":")
            fields[name.lower()] = value.strip()
        return int(status), fields, _body(answer, fields)


def _body(answer: BufferedReader, fields: dict[str, str]) -> bytes:
    if fields.get("transfer-encoding") == "chunked":
        body = bytearray()
        while len(body) < REPLY_LIMIT and (size := int(answer.readline(1024).partition(b";")[0], 16)):
            body += _exactly(answer, size + 2)[:-2]
        return bytes(body)
    if "content-length" in fields:
        return _exactly(answer, int(fields["content-length"]))
    return answer.read(REPLY_LIMIT)


def _exactly(answer: BufferedReader, size: int) -> bytes:
    if not 0 <= size <= REPLY_LIMIT:
        raise ValueError("an impossible length")
    if len(data := answer.read(size)) < size:
        raise ConnectionError("the answer was cut short")
    return data
