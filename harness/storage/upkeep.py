"""How much room the cache takes, and freeing it. Both are safe while a run uses it."""

import sqlite3
import time
from functools import partial

from harness.errors import ClipcheckError
from harness.storage.database import FILE_NAME, shared_database
from harness.storage.store import USE_GRAIN_SECONDS, cache_folder

_SECONDS_A_DAY = 86_400
# Small steps, so that a run never waits long for its turn to write.
_ENTRIES_PER_STEP = 5000
_PAGES_PER_STEP = 2000


def usage() -> dict[str, int]:
    """Bytes, by part."""
    files = [cache_folder() / f"{FILE_NAME}{suffix}" for suffix in ("", "-wal")]
    return {"vectors and measurements": sum(file.stat().st_size for file in files if file.exists())}


def prune(unused_days: float) -> int:
    """Remove what has not been used for this long, or everything for 0; return the bytes freed."""
    if not unused_days >= 0:
        raise ClipcheckError(f"the number of days must be 0 or more, not {unused_days}")
    before = sum(usage().values())
    age = unused_days * _SECONDS_A_DAY + USE_GRAIN_SECONDS if unused_days else -1
    if (cache_folder() / FILE_NAME).exists():
        _prune_entries(time.time() - age)
    return max(0, before - sum(usage().values()))


def _prune_entries(cutoff: float) -> None:
    database = shared_database(cache_folder())
    after: tuple[object, ...] | None = ("", b"")
    while after:
        after = database.attempt(partial(_delete_some, cutoff, after))
    if after is None:
        raise ClipcheckError(f"cannot prune the cache in {cache_folder()}: it is read-only or full")
    while database.attempt(_shrink_some):
        pass
    database.attempt(lambda connection: connection.executescript("PRAGMA wal_checkpoint(TRUNCATE)"))


def _delete_some(
    cutoff: float, after: tuple[object, ...], connection: sqlite3.Connection
) -> tuple[object, ...]:
    """Returns the last entry looked at, or nothing at the end."""
    unused = connection.execute(
        "SELECT section, key FROM entries WHERE (section, key) > (?, ?) AND used < ? LIMIT ?",
        (*after, cutoff, _ENTRIES_PER_STEP),
    ).fetchall()
    connection.executemany("DELETE FROM entries WHERE section = ? AND key = ?", unused)
    return tuple(unused[-1]) if unused else ()


def _shrink_some(connection: sqlite3.Connection) -> bool:
    """Give free pages back to the file system; False once that frees no more."""
    count = "PRAGMA freelist_count"
    (before,) = connection.execute(count).fetchone()
    connection.executescript(f"PRAGMA incremental_vacuum({_PAGES_PER_STEP})")
    return bool(connection.execute(count).fetchone()[0] < before)
