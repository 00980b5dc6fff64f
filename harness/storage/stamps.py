"""What was learnt from a file, remembered for as long as the file is unchanged."""

import hashlib
import math
import os
import stat
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.storage.hashing import DIGITS, digest, digest_of
from harness.storage.store import Store

_SECOND = 10**9
_BATCH = 1000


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
    return Store("indexes").remember(digest_of(key, what), learn)


def hash_files(
    paths: Iterable[str], most_bytes: float = math.inf
) -> tuple[dict[str, str], dict[str, OSError]]:
    """The `digest` of each file that can be read, and the error of each other one."""
    stamps: dict[str, str | None] = {}
    errors: dict[str, OSError] = {}
    for path in paths:
        try:
            stamps[path] = stamp(path)
        except OSError as error:
            errors[path] = error
        except ValueError:  # No file can have this name.
            errors[path] = FileNotFoundError()
    store = Store("files")
    known = dict(store.get_many(filter(None, stamps.values())))
    digests = {path: known[key].decode() for path, key in stamps.items() if key and key in known}

    def learn(batch: list[str]) -> dict[str, bytes]:
        for path in batch:
            try:
                digests[path] = _hash_file(path, most_bytes)
            except OSError as error:
                errors[path] = error
        done = (path for path in batch if path in digests)
        return {key: digests[path].encode() for path in done if (key := stamps[path])}

    new = [path for path in stamps if path not in digests]
    batches = [new[start : start + _BATCH] for start in range(0, len(new), _BATCH)]
    with ThreadPoolExecutor(2) as pool:
        for learnt in pool.map(learn, batches):
            store.put_many(learnt)
    return digests, errors


def file_digests(paths: Iterable[Path | str]) -> list[str]:
    """The `digest` of each file, in order, or an `OSError`."""
    names = [str(path) for path in paths]
    digests, errors = hash_files(names)
    if errors:
        raise next(iter(errors.values()))
    return [digests[name] for name in names]


def _hash_file(path: str, most_bytes: float) -> str:
    status = os.stat(path)  # noqa: PTH116
    # Opening a pipe would wait for ever, and a device may never end.
    if not stat.S_ISREG(status.st_mode):
        raise OSError(0, "it is not a file", path)
    if status.st_size > most_bytes:
        raise OSError(0, f"it is larger than the limit of {most_bytes:,} bytes", path)
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGITS]
