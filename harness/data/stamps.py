"""What was learnt from a file, remembered for as long as the file is unchanged."""

import os
import time
from collections.abc import Callable

from harness.storage.hashing import digest, digest_of, source_digest
from harness.storage.store import Store

_SECOND = 10**9


def stamp(path: str) -> str | None:
    """A key that changes whenever the file does. Take it before reading the file.

    A file changed a moment ago has none, since another write could fall in the same clock tick.
    """
    now = time.time_ns()
    status = os.stat(path)  # noqa: PTH116 - a Path for each of a million files is slow
    modified, changed = status.st_mtime_ns, status.st_ctime_ns
    # Whole seconds betray a file system, such as FAT, that ticks every one or two.
    tick = _SECOND // 20 if modified % _SECOND and changed % _SECOND else 3 * _SECOND
    if abs(now - modified) < tick or abs(now - changed) < tick:
        return None
    return digest(os.fsencode(f"{status.st_size} {status.st_ino} {modified} {changed} {path}"))


def remembered(path: str, what: object, learn: Callable[[], bytes]) -> bytes:
    if (key := stamp(path)) is None:
        return learn()
    return Store("indexes").remember(digest_of(key, what, source_digest("data")), learn)
