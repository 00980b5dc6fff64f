"""How much room the cache takes, and freeing it. Both are safe while a run uses it."""

import os
import re
import shutil
import sqlite3
import time
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from harness.errors import ClipcheckError
from harness.storage.claims import downloads_unused
from harness.storage.database import FILE_NAME, CacheWarning, shared_database
from harness.storage.hashing import DIGITS
from harness.storage.store import USE_GRAIN_SECONDS, cache_folder

_SECONDS_A_DAY = 86_400
# Small steps, so that a run never waits long for its turn to write.
_ENTRIES_PER_STEP = 5000
_PAGES_PER_STEP = 2000
_DOWNLOAD_LOCK = re.compile(rf"[0-9a-f]{{{DIGITS}}}\.lock")


def usage() -> dict[str, int]:
    """Bytes, by part."""
    database = [cache_folder() / f"{FILE_NAME}{suffix}" for suffix in ("", "-wal")]
    downloads = [lock.with_suffix(end) for lock in _download_locks() for end in ("", ".partial")]
    return {
        "vectors and measurements": sum(map(_size, database)),
        "downloads": sum(map(_size, downloads)),
    }


def prune(unused_days: float) -> int:
    """Remove what has not been used for this long, or everything for 0; return the bytes freed."""
    if not unused_days >= 0:
        raise ClipcheckError(f"the number of days must be 0 or more, not {unused_days}")
    before = sum(usage().values())
    age = unused_days * _SECONDS_A_DAY + USE_GRAIN_SECONDS if unused_days else -1
    if (cache_folder() / FILE_NAME).exists():
        _prune_entries(time.time() - age)
    try:
        _prune_downloads(time.time() - age)
    except OSError as error:
        raise ClipcheckError(f"cannot prune {error.filename}: {error.strerror}") from error
    return max(0, before - sum(usage().values()))


def _download_locks() -> list[Path]:
    """The cache may be any folder, so only what has our name and our lock beside it is ours."""
    locks = (cache_folder() / "downloads").glob("*.lock")
    return [lock for lock in locks if _DOWNLOAD_LOCK.fullmatch(lock.name)]


def _size(path: Path) -> int:
    inside = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    total = 0
    for file in inside if path.is_dir() else [path]:
        with suppress(FileNotFoundError):
            total += file.lstat().st_size
    return total


def _prune_downloads(cutoff: float) -> None:
    if not (locks := _download_locks()):
        return
    with downloads_unused() as unused:
        if not unused:
            warnings.warn("downloads were kept, as a run is using them", CacheWarning, stacklevel=1)
            return
        for lock in locks:
            with suppress(Timeout, FileNotFoundError):  # it is being fetched, or pruned
                if lock.stat().st_mtime < cutoff:
                    with FileLock(lock, timeout=0):
                        _remove(lock.with_suffix(""))
                    lock.unlink()


def _remove(download: Path) -> None:
    """Moved away first, so that it is never seen half removed."""
    scratch = download.with_suffix(".partial")
    shutil.rmtree(scratch, ignore_errors=True)
    if download.exists():
        scratch.mkdir()
        download.rename(scratch / download.name)
        shutil.rmtree(scratch)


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
