"""Sends the outbox's messages to chats, with one connection for each bot."""
