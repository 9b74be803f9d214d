"""Declared forms, which agents submit and withdraw in two steps."""
