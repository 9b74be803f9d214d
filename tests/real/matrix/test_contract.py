"""The adapters' contract, against Synapse."""

from tests.adapters.conftest import adapter, bot, cleanup, clock, heard, listen, open_bot  # noqa: F401
from tests.adapters.test_contract import *  # noqa: F403

# A reaction carries no data to forge, and Synapse's rate limit runs on its own clock: see test_adapter.py.
del test_a_forged_tap_does_not_block_the_next  # noqa: F821
del test_keeping_to_the_declared_rates_earns_no_429  # noqa: F821
del test_a_flood_earns_a_429_that_says_when_to_come_back  # noqa: F821
