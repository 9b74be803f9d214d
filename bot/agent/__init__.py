"""The agent's side. It speaks to the server over HTTP only.

The hook runs before every tool call, and most of its time goes on imports. So the modules that it loads
import `typing`, `pathlib`, `hashlib`, `urllib` and the like only for type checking, or where they are used.
"""
