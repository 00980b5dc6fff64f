"""The SQLite file behind the cache. A fault in it costs time, and never fails a run."""

import atexit
import os
import sqlite3
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

# The number goes up with the layout, so that two versions of clipcheck can share a folder.
FILE_NAME = "clipcheck-1.sqlite"

# Values lie apart from keys, so that noting a use does not rewrite them.
_LAYOUT = """
PRAGMA page_size = 16384;
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS contents (id INTEGER PRIMARY KEY, value BLOB);
CREATE TABLE IF NOT EXISTS entries (
    section TEXT, key BLOB, used INTEGER, checksum INTEGER, content INTEGER,
    PRIMARY KEY (section, key)
) WITHOUT ROWID;
CREATE TRIGGER IF NOT EXISTS no_orphans AFTER DELETE ON entries
    BEGIN DELETE FROM contents WHERE id = old.content; END;
PRAGMA user_version = 1;
COMMIT;
"""
# With a write-ahead log, a commit survives a kill without waiting for the disk.
_SETTINGS = """
PRAGMA synchronous = NORMAL;
PRAGMA recursive_triggers = ON;
PRAGMA secure_delete = OFF;
PRAGMA cache_size = -65536;
PRAGMA journal_size_limit = 67108864;
"""
_DAMAGE = {
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_ERROR,
    sqlite3.SQLITE_CONSTRAINT,
}


class CacheWarning(UserWarning):
    """The cache is damaged or cannot be written. Results are right, but slower to come."""


class Database:
    """One connection, which threads take in turn. Without a path, a private temporary one."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._warned: set[str] = set()

    def attempt(self, work: Callable[[sqlite3.Connection], T]) -> T | None:
        """Do `work` as one transaction; None if the cache cannot. A damaged one starts afresh."""
        with self._lock:
            for _ in range(2):
                try:
                    with self._connect() as connection:
                        return work(connection)
                except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
                    if not (_is_damage(error) and self._discard()):
                        self._warn(f"cannot be used ({error}), so new results are not kept")
                        break
                    self._warn("was damaged, and has been started afresh")
            return None

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _connect(self) -> sqlite3.Connection:
        # Another process, or the user, may have removed the file.
        if self._connection and self._inode == self._inode_now():
            return self._connection
        self.close()
        try:
            return self._open()
        except (sqlite3.Error, OSError) as error:
            if not self.path or not self._inode_now() or _is_damage(error):
                raise
            # A read-only or full folder has no room for the log's index, but can still be read.
            self.close()
            uri = f"{self.path.as_uri()}?immutable=1"
            self._connection = sqlite3.connect(uri, uri=True, check_same_thread=False)
            self._inode = self._inode_now()
            return self._connection

    def _open(self) -> sqlite3.Connection:
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self.path or "", timeout=60, check_same_thread=False)
        self._inode = self._inode_now()
        try:
            if not connection.execute("PRAGMA user_version").fetchone()[0]:
                self._alone(lambda: connection.executescript(_LAYOUT))
            connection.executescript(_SETTINGS)
        except BaseException:
            connection.close()
            raise
        self._connection = connection
        return connection

    def _discard(self) -> bool:
        def remove() -> None:
            if self.path and self._inode == self._inode_now():  # else it has been replaced already
                for suffix in ("-wal", "-shm", ""):
                    Path(f"{self.path}{suffix}").unlink(missing_ok=True)

        try:
            self._alone(remove)
        except OSError:
            return False
        finally:
            self.close()
        return True

    def _alone(self, work: Callable[[], object]) -> None:
        """SQLite does not queue processes that set a file up, or remove it, at the same moment."""
        if self.path is None:
            work()
            return
        from filelock import FileLock

        with FileLock(f"{self.path}-lock"):
            work()

    def _inode_now(self) -> int | None:
        with suppress(OSError):
            return self.path.stat().st_ino if self.path else None
        return None

    def _warn(self, problem: str) -> None:
        if problem not in self._warned:
            self._warned.add(problem)
            where = f"the cache in {self.path.parent}" if self.path else "the temporary folder"
            warnings.warn(f"{where} {problem}", CacheWarning, stacklevel=1)


def _is_damage(error: Exception) -> bool:
    # SQLite quotes a damaged layout in its message, which then is not valid text.
    code = getattr(error, "sqlite_errorcode", 0)
    return isinstance(error, UnicodeDecodeError) or (code & 0xFF) in _DAMAGE


_shared: dict[int, Database] = {}  # by process: a connection must not cross a fork


def shared_database(folder: Path) -> Database:
    """This process's connection to the cache in `folder`."""
    path, database = folder / FILE_NAME, _shared.get(os.getpid())
    if database is None or database.path != path:
        close_shared()
        database = _shared[os.getpid()] = Database(path)
    return database


@atexit.register
def close_shared() -> None:
    """The last process to close folds the log into the file."""
    if database := _shared.pop(os.getpid(), None):
        database.close()
