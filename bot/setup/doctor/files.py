"""Who else can reach the home's files, and whether the listener's certificate will do."""

import os
import shlex
import ssl
import stat
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from cryptography import x509

from bot.agent.credentials import is_loopback
from bot.config.settings import Settings
from bot.setup.doctor.findings import Finding
from storage.maintenance.inspection import sqlite_file

OTHERS = stat.S_IRWXG | stat.S_IRWXO
OTHERS_WRITE = stat.S_IWGRP | stat.S_IWOTH
RENEW_WITHIN = timedelta(days=14)


def permissions(settings: Settings) -> Iterator[Finding]:
    home = settings.home
    if not os.path.isdir(home):
        yield Finding(
            "fault", "Home", f"There is no folder {home}. Run `nodgate serve`, or set NODGATE_HOME."
        )
        return
    if not os.access(home, os.R_OK | os.W_OK | os.X_OK):
        yield Finding("fault", "Home", f"This user cannot use {home}. Run nodgate as its owner.")
        return
    private = [home, home / "vault.key", home / ".env", sqlite_file(settings.database_url)]
    checks = [(path, OTHERS, "reach", "go-rwx") for path in private]
    checks += [(path, OTHERS_WRITE, "change", "go-w") for path in (settings.config, settings.programs)]
    faults = [
        Finding("fault", "Home", f"Other users can {verb} {path}. Run: chmod {mode} {shlex.quote(str(path))}")
        for path, bits, verb, mode in checks
        if path and os.path.exists(path) and path.stat().st_mode & bits
    ]
    yield from faults or [Finding("ok", "Home", str(home))]


def certificate(settings: Settings) -> Iterator[Finding]:
    if not settings.tls_cert:
        if not is_loopback(f"http://{settings.listen}") and not settings.url.startswith("https:"):
            fix = "Set NODGATE_TLS_CERT and NODGATE_TLS_KEY or, behind a TLS proxy, NODGATE_PUBLIC_URL."
            yield Finding("warning", "TLS", f"{settings.listen} takes tokens unencrypted. {fix}")
        return
    try:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
        ends = x509.load_pem_x509_certificates(settings.tls_cert.read_bytes())[0].not_valid_after_utc
    except (OSError, ValueError) as error:
        fix = "Set NODGATE_TLS_CERT and NODGATE_TLS_KEY to a PEM certificate and its unencrypted key."
        yield Finding("fault", "TLS", f"{error}. {fix}")
        return
    left, text = ends - datetime.now(UTC), f"The certificate's last day is {ends:%Y-%m-%d}."
    if left > RENEW_WITHIN:
        yield Finding("ok", "TLS", text)
    else:
        yield Finding("fault" if left.days < 0 else "warning", "TLS", f"{text} Renew it and restart.")
