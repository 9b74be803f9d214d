import pytest

from storage.engine.database import Database


@pytest.fixture
def url(database_url, tmp_path):
    return database_url or f"sqlite:///{tmp_path}/nodgate.db"


@pytest.fixture
def db(url, clock):
    db = Database(url, clock.now)
    yield db
    db.close()
