"""Declared reads of outside systems, which agents make without holding the credential."""
