"""The lifecycle of a request: submit, vote, expire, consume."""
