"""Locks between the processes that share a cache. The system frees them when a process dies.

Where there are no such locks (Windows, a read-only cache), every one is granted.
"""

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Literal, Self

from harness.storage.hashing import digest
from harness.storage.store import cache_folder


class Claims:
    """So that no two processes make the same entry. Each key locks one byte of an empty file."""

    def __init__(self, section: str, wanted: bool = True) -> None:
        self._section, self._wanted = section, wanted
        self._file: int | None = None

    def __enter__(self) -> Self:
        self._file = _open(cache_folder() / "clipcheck-claims.lock") if self._wanted else None
        return self

    def __exit__(self, *_: object) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None

    def take(self, key: str) -> bool:
        """Claim a key without waiting; False if another process has it."""
        return _lock(self._file, self._byte(key), "take")

    def release(self, keys: Iterable[str]) -> None:
        for key in keys:
            _lock(self._file, self._byte(key), "release")

    def _byte(self, key: str) -> int:
        return int(digest(f"{self._section} {key}".encode())[:15], 16)


def hold_downloads() -> None:
    """Keep other processes from pruning downloads for as long as this one lives."""
    _lock(_downloads_file(cache_folder()), 0, "share")


@contextmanager
def downloads_unused() -> Iterator[bool]:
    """Whether no other process holds the downloads; if so, none can until this ends."""
    file = _downloads_file(cache_folder())
    try:
        yield _lock(file, 0, "take")
    finally:
        _lock(file, 0, "release")


@cache
def _downloads_file(folder: Path) -> int | None:
    return _open(folder / "clipcheck-downloads.lock")


def _open(path: Path) -> int | None:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    return None


def _lock(file: int | None, byte: int, action: Literal["take", "share", "release"]) -> bool:
    if sys.platform == "win32" or file is None:
        return True
    from fcntl import LOCK_EX, LOCK_NB, LOCK_SH, LOCK_UN, lockf

    try:
        lockf(
            file, {"take": LOCK_EX | LOCK_NB, "share": LOCK_SH, "release": LOCK_UN}[action], 1, byte
        )
    except OSError as error:
        return error.errno not in (errno.EACCES, errno.EAGAIN)
    return True
