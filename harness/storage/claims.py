"""Locks on cache keys, so that processes which share a cache never do the same work twice."""

import errno
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Self

from harness.storage.hashing import digest
from harness.storage.store import cache_folder

FILE_NAME = "clipcheck.claims"


class Claims:
    """Each key locks one byte of an empty file. The system frees them when the process dies.

    Claims only save work. Where there are no such locks (Windows, a read-only cache), every
    claim is granted.
    """

    def __init__(self, section: str, wanted: bool = True) -> None:
        self._section, self._wanted = section, wanted
        self._file: int | None = None

    def __enter__(self) -> Self:
        if self._wanted:
            with suppress(OSError):
                self._file = os.open(cache_folder() / FILE_NAME, os.O_RDWR | os.O_CREAT, 0o666)
        return self

    def __exit__(self, *_: object) -> None:
        if self._file is not None:
            os.close(self._file)
            self._file = None

    def take(self, key: str) -> bool:
        """Claim a key without waiting; False if another process has it."""
        return self._set(key, held=True)

    def release(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._set(key, held=False)

    def _set(self, key: str, held: bool) -> bool:
        if sys.platform == "win32" or self._file is None:
            return True
        import fcntl

        offset = int(digest(f"{self._section} {key}".encode())[:15], 16)
        try:
            fcntl.lockf(
                self._file, fcntl.LOCK_EX | fcntl.LOCK_NB if held else fcntl.LOCK_UN, 1, offset
            )
        except OSError as error:
            return error.errno not in (errno.EACCES, errno.EAGAIN)
        return True
