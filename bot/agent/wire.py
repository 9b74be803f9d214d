"""One HTTP exchange.

Importing `http.client` would double a hook's time, and even `socket` adds a tenth, so loopback needs neither.
"""

import _socket
from io import BytesIO

from bot.agent.credentials import split_url

REPLY_LIMIT = 64 * 2**20


class Untrusted(Exception):
    """The server's certificate was refused, for the reason given."""


def exchange(
    url: str, method: str, path: str, headers: dict[str, str], content: bytes | None, timeout: float
) -> tuple[int, dict[str, str], bytes]:
    """The answer's status, headers (in lower case) and body. Raises ValueError if it is not HTTP."""
    base = split_url(url)[3]
    headers = {"Host": url.split("/")[2], "Connection": "close", **headers}
    if method == "POST":
        headers["Content-Length"] = str(len(content or b""))
    lines = [f"{method} {base}{path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
    if not all(line.isprintable() for line in lines):
        raise ValueError("a line break in the request")
    connection, answer = _connect(url, timeout), BytesIO()
    try:
        connection.sendall("\r\n".join([*lines, "", ""]).encode() + (content or b""))
        while answer.tell() < REPLY_LIMIT and (data := connection.recv(2**18)):
            answer.write(data)
    finally:
        connection.close()
    answer.seek(0)
    if not (first := answer.readline()):
        raise ConnectionError("the connection was closed")
    version, status, *_ = first.split()
    if not version.startswith(b"HTTP/"):
        raise ValueError("not HTTP")
    fields = {}
    while line := answer.readline().strip():
        name, _colon, value = line.decode("latin-1").partition(":")
        fields[name.lower()] = value.strip()
    return int(status), fields, _body(answer, fields)


def _connect(url: str, timeout: float) -> _socket.socket:
    scheme, host, port, _ = split_url(url)
    if scheme == "https":
        from bot.agent import tls

        return tls.connect(url, timeout)
    if host != "127.0.0.1":  # never by proxy, which would see the token
        import socket

        return socket.create_connection((host, port or 80), timeout)
    connection = _socket.socket()
    try:
        connection.settimeout(timeout)
        connection.connect((host, port or 80))
    except OSError:
        connection.close()
        raise
    return connection


def _body(answer: BytesIO, fields: dict[str, str]) -> bytes:
    if fields.get("transfer-encoding") == "chunked":
        body = bytearray()
        while size := int(answer.readline().partition(b";")[0], 16):
            body += _exactly(answer, size + 2)[:-2]
        return bytes(body)
    if "content-length" in fields:
        return _exactly(answer, int(fields["content-length"]))
    return answer.read()


def _exactly(answer: BytesIO, size: int) -> bytes:
    if not 0 <= size <= REPLY_LIMIT:
        raise ValueError("an impossible length")
    if len(data := answer.read(size)) < size:
        raise ConnectionError("the answer was cut short")
    return data
