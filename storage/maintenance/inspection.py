"""Looking at a database without creating or upgrading it."""

from pathlib import Path

from sqlalchemy.exc import DBAPIError

from storage.engine.connect import open_engine, parse_url
from storage.errors import Unavailable
from storage.schema import REVISIONS


def sqlite_file(address: str) -> Path | None:
    url = parse_url(address)
    return Path(url.database or "") if url.get_backend_name() == "sqlite" else None


def is_current(address: str) -> bool:
    """False if the next start would create or upgrade it. Raises if it cannot be used at all."""
    from alembic.runtime.migration import MigrationContext

    file = sqlite_file(address)
    if file and not file.exists():
        return False
    engine = open_engine(address)
    try:
        with engine.connect() as connection:
            if file and (found := connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()) != "ok":
                raise Unavailable(f"The database is damaged: {' '.join(str(found).split())}")
            revision = MigrationContext.configure(connection).get_current_revision()
    except DBAPIError as error:
        raise Unavailable(f"The database is not available: {str(error.orig).splitlines()[0]}") from None
    finally:
        engine.dispose()
    if revision and revision not in REVISIONS:
        raise Unavailable(f"This database was written by a newer nodgate (schema {revision})")
    return revision == REVISIONS[-1]
