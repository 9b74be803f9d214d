"""The rule as pure functions. Nothing here opens a socket or looks up a name."""

from ipaddress import ip_network

import pytest

from bot.delivery.webhooks.url_guard import MALFORMED, RULE, may_connect, problem_with

LAN = (ip_network("10.0.0.0/8"),)
NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 127.0.0.1 127.9.9.9 10.1.2.3 172.16.0.1 192.168.1.1 100.64.0.1 100.100.100.200
    169.254.169.254 168.63.129.16 192.0.0.192 192.0.2.1 192.88.99.1 198.18.0.1 224.0.0.1 240.0.0.1
    255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fec0::1 fc00::1 fd00:ec2::254 ff02::1 ff0e::1 2001:db8::1
    ::ffff:127.0.0.1 ::ffff:a9fe:a9fe ::ffff:0:10.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1
    2002:7f00:1:: 2001:0:4136:e378:8000:63bf:f5ff:fffe 3fff::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_an_address_that_is_not_public_is_refused(address):
    assert not may_connect(address, (), secure=True)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"])
def test_a_public_address_is_allowed_only_over_https(address):
    assert may_connect(address, (), secure=True)
    assert not may_connect(address, LAN, secure=False)


def test_an_allowed_network_is_allowed_over_plain_http_and_opens_no_other():
    assert may_connect("10.1.2.3", LAN, secure=False)
    assert may_connect("::ffff:10.1.2.3", LAN, secure=False)
    assert not may_connect("192.168.1.1", LAN, secure=True)


@pytest.mark.parametrize(
    ("url", "allowed", "problem"),
    [
        ("https://example.com/events?key=a@b", (), None),
        ("https://Bücher.example:8443", (), None),
        ("http://receiver:9000/", LAN, None),
        ("http://10.0.0.7/", LAN, None),
        ("http://example.com/", (), RULE),
        ("http://93.184.216.34/", LAN, RULE),
        ("https://10.0.0.7/", (), RULE),
        ("https://[::ffff:10.0.0.7]/", (), RULE),
        ("https://１２７.0.0.1/", (), RULE),
        *[
            (url, LAN, MALFORMED)
            for url in (
                *("", "example.com", "https://", "ftp://example.com", "file:///etc/hosts", "https://[::1"),
                *("https://2130706433/", "https://127.1/", "https://0x7f000001/", "https://0177.0.0.1/"),
                *("https://127.0.0.1./", "https://%31%32%37.0.0.1/", "https://example.com:0/"),
                *("https://a:b@example.com/", "https://@example.com/", "https://example.com/#part"),
                *("https://example.com\\@10.0.0.1/", "https://example.com/a\r\nb", " https://example.com"),
                "https://example.com:99999/",
            )
        ],
    ],
)
def test_the_text_of_an_address_is_judged_before_anything_is_looked_up(url, allowed, problem):
    assert problem_with(url, allowed) == problem
