"""One-time codes that add a person and a chat to the config."""
