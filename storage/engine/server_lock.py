"""SQLite cannot wake another process, so it has one server, which holds a lock beside the database."""

import os

import filelock

from storage.engine.database import Database


def lock(db: Database) -> filelock.BaseFileLock:
    return filelock.FileLock(f"{db.engine.url.database}.lock", mode=0o600)


def is_locked(db: Database) -> bool:
    probe = lock(db)
    try:
        if os.path.exists(probe.lock_file):
            probe.acquire(blocking=False).lock.release()
    except filelock.Timeout:
        return True
    return False
