"""Who may do what: people and groups, tokens, sign-in and the vault's entries."""
