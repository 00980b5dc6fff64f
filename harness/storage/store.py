"""The cache's store: bytes under text keys, in sections, in one SQLite file."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("CLIPCHECK_CACHE") or platformdirs.user_cache_dir("clipcheck"))


def _connect() -> sqlite3.Connection:
    cache_folder().mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(cache_folder() / "cache.sqlite", timeout=60)
    connection.execute(
        "CREATE TABLE IF NOT EXISTS entries (section, key, value, UNIQUE (section, key))"
    )
    return connection


class Store:
    """One section of the cache. Any entry may be missing, so callers can always make it again."""

    def __init__(self, section: str) -> None:
        self.section = section

    def get_many(self, keys: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """The entries that exist, in any order."""
        with closing(_connect()) as connection:
            for key in keys:
                yield from connection.execute(
                    "SELECT key, value FROM entries WHERE section = ? AND key = ?",
                    (self.section, key),
                )

    def put_many(self, entries: Mapping[str, bytes]) -> None:
        with closing(_connect()) as connection, connection:
            connection.executemany(
                "REPLACE INTO entries VALUES (?, ?, ?)",
                [(self.section, key, value) for key, value in entries.items()],
            )

    def remember(self, key: str, make: Callable[[], bytes]) -> bytes:
        found = dict(self.get_many([key]))
        if key not in found:
            found[key] = make()
            self.put_many(found)
        return found[key]
