"""A TLS connection to the server, through the user's proxy if it is off loopback."""

import http.client
import os
import socket
import ssl
import sys
from base64 import b64encode
from functools import cache
from urllib.parse import unquote, urlsplit

from bot.agent.credentials import is_loopback
from bot.agent.wire import Untrusted


def connect(url: str, timeout: float) -> socket.socket:
    connection = route(url, timeout)
    try:
        connection.connect()
    except ssl.SSLCertVerificationError as error:
        raise Untrusted(error.verify_message) from None
    except http.client.HTTPException:
        raise ValueError("the proxy does not speak HTTP") from None
    assert isinstance(connection.sock, socket.socket)
    return connection.sock


def route(url: str, timeout: float) -> http.client.HTTPSConnection:
    server = urlsplit(url).netloc
    address = None if is_loopback(url) else _proxy(server)
    if not address:
        return http.client.HTTPSConnection(server, timeout=timeout, context=_context())
    proxy = urlsplit(address if "//" in address else f"//{address}")
    login = b64encode(unquote(f"{proxy.username}:{proxy.password or ''}").encode()).decode()
    tunnel = http.client.HTTPSConnection(
        proxy.hostname or "", proxy.port or 80, timeout=timeout, context=_context()
    )
    tunnel.set_tunnel(server, headers={"Proxy-Authorization": f"Basic {login}"} if proxy.username else {})
    return tunnel


def _proxy(host: str) -> str | None:
    from urllib.request import getproxies, proxy_bypass

    return None if proxy_bypass(host) else getproxies().get("https")


@cache
def _context() -> ssl.SSLContext:
    # On macOS and Windows, OpenSSL's store is not the system's, and may be empty.
    if sys.platform in ("darwin", "win32") and not os.environ.get("SSL_CERT_FILE"):
        import truststore

        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return ssl.create_default_context()
