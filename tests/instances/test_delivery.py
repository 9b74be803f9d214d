import asyncio
import socket
import ssl
import time
from datetime import UTC, datetime, timedelta
from email.utils import formatdate

import pytest
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from storage import webhooks
from tests.fakes.chat import eventually

LOOPBACK = {"allow_webhooks": ["127.0.0.1"]}


def certificate_for_localhost(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    made = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + made.public_bytes(pem))
    return path


async def test_https_is_verified_against_the_name_in_the_address(nodgate, manage, harness, tmp_path):
    certificate = certificate_for_localhost(tmp_path / "localhost.pem")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate)
    port = await harness.listen(ssl_context=tls)
    nodgate.extra_env["SSL_CERT_FILE"] = str(certificate)
    await nodgate.spawn(**LOOPBACK)

    wrong = await manage("POST", body={"delivery": harness.given(url=f"https://127.0.0.1:{port}/")})
    made = await manage("POST", body={"delivery": harness.given(url=f"https://localhost:{port}/")})

    assert (wrong.status, "is not trusted" in wrong.text) == (422, True)
    await nodgate.ask("ls", token=made["credential"]["token"])
    await eventually(lambda: harness.events)


async def test_a_name_that_leads_elsewhere_after_verification_gets_nothing(
    nodgate, manage, harness, monkeypatch
):
    leads_to, look_up = ["127.0.0.1"], socket.getaddrinfo
    monkeypatch.setattr(
        socket,
        "getaddrinfo",
        lambda host, *rest, **more: look_up(leads_to[0] if host == "localhost" else host, *rest, **more),
    )
    await nodgate.start(**LOOPBACK)
    port = await harness.listen()
    made = await manage("POST", body={"delivery": harness.given(url=f"http://localhost:{port}/")})
    leads_to[0] = "127.0.0.2"

    await nodgate.ask("ls", token=made["credential"]["token"])

    (webhook,) = await eventually(lambda: failed(nodgate))
    assert "public HTTPS" in webhook.error
    assert harness.events == []


def failed(nodgate):
    return [it for it in nodgate.app.db.read_now(lambda tx: webhooks.of_request(tx, 1)) if it.error]


@pytest.mark.on_both_databases
async def test_an_event_has_one_attempt_under_way_and_does_not_hold_up_the_next(
    nodgate, manage, harness, clock
):
    await nodgate.start(**LOOPBACK)
    token = (await manage("POST", body={"delivery": harness.given()}))["credential"]["token"]
    harness.answer = lambda _: asyncio.Future()

    for count in range(1, 4):
        await nodgate.ask("ls", token=token)
        await eventually(lambda: len(harness.events) >= count)  # noqa: B023
        clock.advance(60)

    assert len({it.json["id"] for it in harness.events}) == len(harness.events) == 3


@pytest.mark.parametrize("asks", [lambda: "3600", lambda: formatdate(time.time() + 3600, usegmt=True)])
async def test_retry_after_is_heeded_as_seconds_or_as_a_date(nodgate, manage, harness, asks):
    await nodgate.start(**LOOPBACK)
    token = (await manage("POST", body={"delivery": harness.given()}))["credential"]["token"]

    async def busy(_):
        return web.Response(status=503, headers={"Retry-After": asks()})

    harness.answer = busy
    await nodgate.ask("ls", token=token)

    (webhook,) = await eventually(lambda: failed(nodgate))
    assert webhook.due_at - webhook.created_at == pytest.approx(3600, abs=30)
