"""Sends the outbox's signed webhooks."""
