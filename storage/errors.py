class Unavailable(Exception):
    """The database cannot be used now. What was asked may be tried again."""


class NoAnswer(Exception):
    """Marks the driver's error for a statement that PostgreSQL did not answer in time."""


class VaultError(Exception):
    """The vault cannot be opened. The text says why, and what to do."""
