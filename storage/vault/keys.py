"""The vault's keys. The master key, with the passphrase if there is one, opens a ring of data keys."""

import errno
import hmac
import os
import secrets
import tempfile
from pathlib import Path

import msgspec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from storage.errors import Unavailable, VaultError

MIN_KEY_LENGTH = 32


def encrypt(key: bytes, plain: bytes, purpose: str) -> bytes:
    nonce = os.urandom(12)
    return nonce + AESGCM(key).encrypt(nonce, plain, purpose.encode())


def decrypt(key: bytes, sealed: bytes, purpose: str) -> bytes:
    return AESGCM(key).decrypt(sealed[:12], sealed[12:], purpose.encode())


def derive(master: str, purpose: bytes) -> bytes:
    return hmac.digest(master.encode(), purpose, "sha256")


def stretch(passphrase: str, salt: bytes) -> bytes:
    return Scrypt(salt, length=32, n=2**17, r=8, p=1).derive(passphrase.encode())


class Ring(msgspec.Struct, frozen=True):
    digest_key: bytes  # never changes, so that "the same call" outlives a rotation
    data_keys: tuple[bytes, ...]  # the last one seals; the others open old submissions

    @classmethod
    def new(cls) -> "Ring":
        return cls(os.urandom(32), (os.urandom(32),))

    def rotated(self) -> "Ring":
        return Ring(self.digest_key, (*self.data_keys, os.urandom(32)))

    def seal(self, plain: bytes, purpose: str) -> bytes:
        return (len(self.data_keys) - 1).to_bytes(2) + encrypt(self.data_keys[-1], plain, purpose)

    def unseal(self, sealed: bytes, purpose: str) -> bytes:
        generation = int.from_bytes(sealed[:2])
        if generation >= len(self.data_keys):
            raise VaultError("The vault has just been rotated, and this server has yet to load it again.")
        return decrypt(self.data_keys[generation], sealed[2:], purpose)


class MasterKeys:
    """Where the master key is kept. During a rotation there are two, the new one first."""

    def __init__(self, path: Path, given: str | None) -> None:
        self.path = path
        self.given = given
        self.source = "NODGATE_VAULT_KEY" if given else str(path)

    def read(self) -> list[str]:
        try:
            text = self.given or self.path.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            if error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM):  # says nothing about the key
                raise Unavailable(f"The vault's key cannot be read just now: {error.strerror}.") from None
            raise VaultError(
                f"The vault's key is missing or unreadable ({self.path}: {error.strerror}). "
                "Restore that file or set NODGATE_VAULT_KEY."
            ) from None
        keys = text.replace(",", " ").split()
        if not keys or min(map(len, keys)) < MIN_KEY_LENGTH:
            raise VaultError(
                f"The vault's key in {self.source} is wrong: a key has at least {MIN_KEY_LENGTH} characters, "
                "such as those from `openssl rand -base64 32`."
            )
        return keys

    def write(self, keys: list[str]) -> None:
        with tempfile.NamedTemporaryFile("w", dir=self.path.parent, delete=False) as file:  # owner only
            file.write("".join(f"{key}\n" for key in keys))
            file.flush()
            os.fsync(file.fileno())
        os.replace(file.name, self.path)
        folder = os.open(self.path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)


def new_master_key() -> str:
    return secrets.token_urlsafe(32)
