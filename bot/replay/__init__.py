"""Runs earlier calls through a policy, to see what it would do. Nothing here changes anything."""
