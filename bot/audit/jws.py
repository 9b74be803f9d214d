"""The form of a receipt: a compact JWS, signed with Ed25519. Checking one needs no home."""

import hashlib
import json

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from jwt import InvalidSignatureError, Key, PyJWS, PyJWTError
from jwt.algorithms import OKPAlgorithm
from jwt.utils import base64url_encode

from bot import exact_json
from bot.errors import invalid

ALGORITHM = "EdDSA"


def public_jwk(key: Ed25519PrivateKey) -> dict[str, str]:
    """Its `kid` is the key's thumbprint (RFC 7638)."""
    jwk = OKPAlgorithm.to_jwk(key.public_key(), as_dict=True)
    thumbprint = base64url_encode(hashlib.sha256(exact_json.canonical(jwk)).digest()).decode()
    return jwk | {"kid": thumbprint, "alg": ALGORITHM, "use": "sig"}


def sign(payload: bytes, key: Ed25519PrivateKey) -> str:
    return PyJWS().encode(payload, Key.load(key, ALGORITHM), ALGORITHM, {"kid": public_jwk(key)["kid"]})


def verify(receipt: bytes, jwk: bytes) -> bytes:
    """Gives what was signed. Either file may have been through a mail, an editor or PowerShell's `>`."""
    try:
        key = Key.load(OKPAlgorithm.from_jwk(_text(jwk)), ALGORITHM)
    except (PyJWTError, ValueError, TypeError, AttributeError, RecursionError):
        raise invalid("That is not a public key. Give the file that `nodgate receipt key` printed.") from None
    try:
        payload: bytes = PyJWS().decode("".join(_text(receipt).split()), key, [ALGORITHM])
    except InvalidSignatureError:
        raise invalid("The receipt is not valid: it was altered, or another key signed it.") from None
    except PyJWTError:
        raise invalid("That is not a whole receipt, as `nodgate receipt export` prints one.") from None
    return payload


def _text(content: bytes) -> str:
    return content.decode(json.detect_encoding(content), errors="replace")
