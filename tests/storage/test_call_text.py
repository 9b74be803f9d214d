import hashlib

import pytest

from storage import call_text
from storage.models import Choice, Terms


@pytest.mark.parametrize("length", [0, 1024, 1025, 100_000])
def test_a_text_comes_back_exactly_and_a_long_one_is_stored_smaller(length):
    text = ("é 删 🙂\n" * length)[:length]
    stored = call_text.pack(text)
    assert call_text.unpack(stored.masked, stored.packed) == text
    assert len(stored.masked) + len(stored.packed or b"") <= min(length, 1024)


def test_the_fingerprint_is_the_one_that_stored_events_hold():
    terms = Terms(
        "", "refund 840", "", "", (), (("moves money", "840"),), choices=(Choice("a", "All", True),)
    )
    expected = hashlib.sha256(
        hashlib.sha256(b"{}").digest()
        + b'["refund 840",[["moves money","840"]],[["a","All",true]],null,null]'
    )
    assert call_text.fingerprint(call_text.hash_of("{}"), terms) == expected.hexdigest()[:32]
