"""Imports all that a command may need, for `tests.forked`."""

import gc
from importlib import import_module
from pkgutil import walk_packages

for package in ("bot", "adapters", "storage"):
    for module in walk_packages(import_module(package).__path__, f"{package}."):
        if not module.name.startswith("storage.migrations."):
            import_module(module.name)
for library in ("alembic.command", "psycopg", "sqlalchemy.dialects.postgresql", "uvloop"):
    import_module(library)
gc.freeze()
