"""Where a webhook may go when its address came through the API, and not from the operator's config."""

import re
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from yarl import URL

Networks = Sequence[IPv4Network | IPv6Network]

RULE = (
    "A webhook's address must be public HTTPS. The operator can allow a private network, "
    "and plain HTTP to it, with `allow_webhooks`."
)
MALFORMED = "Write the webhook's address like https://example.com/events, with no user, password or fragment."

_GLOBAL_UNICAST = IPv6Network("2000::/3")  # leaves out NAT64, site-local and IPv4-compatible forms
# Not public, though some versions of Python say so: tunnels to IPv4, and Azure's platform address.
_SPECIAL = tuple(
    map(
        ip_network, ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16", "2001::/23", "2002::/16", "3fff::/20")
    )
)
_NUMERIC = re.compile(r"(.*\.)?([0-9]+|0x[0-9a-f]*)\.?")  # as browsers tell 127.1 and 0x7f000001 from names


def may_connect(address: str, allowed: Networks, *, secure: bool) -> bool:
    """The rule, for the IP address that a socket is about to be connected to."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address) and ip.ipv4_mapped:
        ip = ip.ipv4_mapped
    return any(ip in network for network in allowed) or (secure and _is_public(ip))


def problem_with(text: str, allowed: Networks) -> str | None:
    """What can be told from the text alone. A name is judged later, by each address that it leads to."""
    try:
        url = URL(text)  # the parser that will send it
    except ValueError:
        return MALFORMED
    host = url.raw_host
    if url.scheme not in ("http", "https") or not host or url.port == 0:
        return MALFORMED
    if not text.isprintable() or re.search(r"[ #\\]|^[^/]*//[^/?]*@", text):
        return MALFORMED
    secure = url.scheme == "https"
    with suppress(ValueError):
        return None if may_connect(host, allowed, secure=secure) else RULE
    if _NUMERIC.fullmatch(host) or not re.fullmatch(r"[a-z0-9_.-]+", host):
        return MALFORMED
    return None if secure or allowed else RULE


def _is_public(ip: IPv4Address | IPv6Address) -> bool:
    if isinstance(ip, IPv6Address) and ip not in _GLOBAL_UNICAST:
        return False
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _SPECIAL)
