"""The cache's store: bytes under text keys, in sections, shared by threads and processes."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from zlib import crc32

import platformdirs

from harness.storage.database import Database, shared_database

USE_GRAIN_SECONDS = 3600
"""An entry's last use is noted this coarsely, so that most reads write nothing."""
_KEYS_PER_QUERY = 900


def cache_folder() -> Path:
    folder = os.environ.get("CLIPCHECK_CACHE") or platformdirs.user_cache_dir("clipcheck")
    return Path(folder).expanduser().absolute()


class Store:
    """One section of the cache. Any entry may be missing, so callers can always make it again.

    A checksum covers each entry's section, key and value; an entry that fails it is missing.
    """

    def __init__(self, section: str, database: Database | None = None) -> None:
        self.section = section
        self._database = database
        self._seed = crc32(section.encode())

    def get_many(self, keys: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """The entries that exist, in any order."""
        remaining = iter(keys)
        while some := {_encode(key): key for key in islice(remaining, _KEYS_PER_QUERY)}:
            yield from self._open().attempt(partial(self._select, some)) or ()

    def put_many(self, entries: Mapping[str, bytes]) -> bool:
        """Commit these together. False, and a warning, if the cache is full or read-only."""
        return not entries or bool(self._open().attempt(partial(self._insert, entries)))

    def remember(self, key: str, make: Callable[[], bytes]) -> bytes:
        found = dict(self.get_many([key]))
        if key not in found:
            found[key] = make()
            self.put_many(found)
        return found[key]

    def _open(self) -> Database:
        return self._database or shared_database(cache_folder())

    def _select(
        self, keys: dict[bytes, str], connection: sqlite3.Connection
    ) -> list[tuple[str, bytes]]:
        now, seed = int(time.time()), self._seed
        among = f"section = ? AND key IN ({','.join('?' * len(keys))})"
        # The casts keep a damaged row's types, so that its checksum gets to refuse it.
        rows = connection.execute(
            "SELECT CAST(key AS BLOB), CAST(value AS BLOB), CAST(checksum AS INTEGER), used < ?"
            f" FROM entries JOIN contents ON id = content WHERE {among}",
            (now - USE_GRAIN_SECONDS, self.section, *keys),
        ).fetchall()
        if any(row[3] for row in rows):
            with suppress(sqlite3.OperationalError):  # a read-only cache still answers
                connection.execute(
                    f"UPDATE entries SET used = ? WHERE {among}", (now, self.section, *keys)
                )
                connection.commit()
        return [
            (keys[key], value)
            for key, value, checksum, _ in rows
            if key in keys and value is not None and crc32(value, crc32(key, seed)) == checksum
        ]

    def _insert(self, entries: Mapping[str, bytes], connection: sqlite3.Connection) -> bool:
        now = int(time.time())
        connection.execute("BEGIN IMMEDIATE")
        (first,) = connection.execute("SELECT coalesce(max(id), 0) + 1 FROM contents").fetchone()
        connection.executemany(
            "INSERT INTO contents VALUES (?, ?)", enumerate(entries.values(), first)
        )
        keys = map(_encode, entries)
        connection.executemany(
            "REPLACE INTO entries VALUES (?, ?, ?, ?, ?)",
            (
                (self.section, key, now, crc32(value, crc32(key, self._seed)), content)
                for content, (key, value) in enumerate(
                    zip(keys, entries.values(), strict=True), first
                )
            ),
        )
        return True


def _encode(key: str) -> bytes:
    return key.encode(errors="surrogatepass")  # a file's name need not be valid Unicode
