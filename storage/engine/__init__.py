"""Connections, transactions, and the signals that follow a commit."""
