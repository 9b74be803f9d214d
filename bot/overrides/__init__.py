"""Grants, modes and pauses: what people have allowed or stopped ahead of time."""
