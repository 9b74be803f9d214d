import os
import shutil
import subprocess

from bot.agent.tls import route
from tests.agent.agent_side import ended


async def test_the_servers_certificate_must_be_trusted(user, nodgate, needs, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    options = "req -x509 -nodes -newkey ed25519 -subj /CN=nodgate -addext subjectAltName=IP:127.0.0.1"
    openssl = needs(shutil.which("openssl"), "OpenSSL")
    subprocess.run([openssl, *options.split(), "-keyout", key, "-out", cert], check=True, capture_output=True)
    nodgate.extra_env = {"NODGATE_TLS_CERT": str(cert), "NODGATE_TLS_KEY": str(key)}
    await nodgate.launch()
    user.env["HOME"] = nodgate.env["HOME"]

    untrusted = await ended(user.start("run", "echo", "hi"))
    assert (untrusted.returncode, untrusted.stdout, "SSL_CERT_FILE" in untrusted.stderr) == (69, "", True)
    assert (await ended(user.start("run", "echo", "hi", env={"SSL_CERT_FILE": str(cert)}))).stdout == "hi\n"


def test_a_proxy_is_chosen_only_for_https_off_loopback(monkeypatch):
    monkeypatch.setattr(
        os, "environ", {"HTTPS_PROXY": "http://proxy.invalid:3128", "NO_PROXY": "near.invalid"}
    )
    urls = ["https://far.invalid", "https://near.invalid", "https://127.0.0.1:8787"]
    hosts = [route(url, 1).host for url in urls]  # chosen only: none of them is opened
    assert hosts == ["proxy.invalid", "near.invalid", "127.0.0.1"]
