"""The lifecycle of a request: submit, vote, expire, consume. Also grants, limits and tokens."""
