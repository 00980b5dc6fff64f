"""Where the vectors of one way of embedding are kept."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from harness.storage.database import Database
from harness.storage.store import Store

_READ_AHEAD = 2048


class Shelf:
    """A section of the cache, or of a temporary file for what may not or cannot be cached."""

    def __init__(self, section: str, cached: bool, scratch: Database) -> None:
        self.section, self.cached = section, cached
        self._shared, self._private = Store(section), Store(section, scratch)
        self._spilled = False

    def get_many(self, keys: list[str]) -> Iterator[tuple[str, bytes]]:
        if self.cached:
            entries = self._shared.get_many(keys)
            yield from _read_ahead(entries) if len(keys) > _READ_AHEAD else entries
        if self._spilled:
            yield from self._private.get_many(keys)

    def put_many(self, entries: dict[str, bytes]) -> None:
        if not (self.cached and self._shared.put_many(entries)):
            self._spilled = True
            self._private.put_many(entries)


def _read_ahead(entries: Iterator[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
    """For a large dataset, reading the file takes about as long as filling fresh memory."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(list, islice(entries, _READ_AHEAD))
        while block := coming.result():
            coming = reader.submit(list, islice(entries, _READ_AHEAD))
            yield from block
