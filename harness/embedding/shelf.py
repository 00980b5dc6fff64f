"""Where the vectors of one way of embedding are kept, and how a request is filled from them."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from harness.embedding.items import Batch, Items
from harness.errors import ModelError
from harness.records.base import Vectors
from harness.storage.database import Database
from harness.storage.store import Store

_BLOCK = 256


class Shelf:
    """A section of the cache, or of a temporary file for what may not or cannot be cached."""

    def __init__(self, section: str, cached: bool, scratch: Database) -> None:
        self.section, self.cached = section, cached
        self._shared, self._private = Store(section), Store(section, scratch)
        self._spilled = False

    def get_many(self, keys: list[str]) -> Iterator[tuple[str, bytes]]:
        if self.cached:
            yield from self._shared.get_many(keys)
        if self._spilled:
            yield from self._private.get_many(keys)

    def put_many(self, entries: dict[str, bytes]) -> None:
        if not (self.cached and self._shared.put_many(entries)):
            self._spilled = True
            self._private.put_many(entries)


def entries_of(batch: Batch) -> dict[str, bytes]:
    """An entry is the vector's float32 values, then one byte: whether the text was cut."""
    rows = zip(batch.keys, batch.vectors, batch.cut, strict=True)
    return {key: vector.tobytes() + bytes([cut]) for key, vector, cut in rows}


class Answer:
    """One row for each item of a request, filled in place so that the vectors are held once."""

    def __init__(self, items: Items, dimension: int | None) -> None:
        self.items, self.dimension = items, dimension
        self.missing: dict[str, int] = {}
        """The first row of each key that has no vector yet."""
        count = len(items.keys)
        self._firsts = np.fromiter(
            map(self.missing.setdefault, items.keys, range(count)), np.int64, count
        )
        self.vectors: Vectors = np.empty((count, dimension or 0), np.float32)
        self.cut = np.zeros(count, np.bool_)

    def fill(self, entries: Iterable[tuple[str, bytes]]) -> None:
        wanted = (entry for entry in entries if entry[0] in self.missing)
        while block := dict(islice(wanted, _BLOCK)):
            for size in dict.fromkeys(map(len, block.values())):
                self._check_dimension(size, block)
            rows = list(map(self.missing.pop, block))
            layout = np.dtype([("vector", np.float32, (self.dimension,)), ("cut", np.bool_)])
            records = np.frombuffer(b"".join(block.values()), layout)
            self.vectors[rows], self.cut[rows] = records["vector"], records["cut"]

    def finish(self) -> None:
        """Copy each vector to the rows that repeat its item."""
        assert not self.missing
        repeats = np.flatnonzero(self._firsts != np.arange(len(self._firsts)))
        for start in range(0, len(repeats), _BLOCK):
            rows = repeats[start : start + _BLOCK]
            self.vectors[rows] = self.vectors[self._firsts[rows]]
        self.cut = self.cut[self._firsts]
        self.vectors.flags.writeable = False
        self.missing = {}  # an emptied dict keeps its size

    def _check_dimension(self, size: int, block: dict[str, bytes]) -> None:
        dimension = size // 4
        if self.dimension is None:
            self.dimension = dimension
            self.vectors = np.empty((len(self._firsts), dimension), np.float32)
        elif dimension != self.dimension:
            key = next(key for key, value in block.items() if len(value) == size)
            raise ModelError(
                f"the model's vector for {self.items[self.missing[key]].name} has {dimension:,}"
                f" dimensions, but its other vectors have {self.dimension:,}"
            )
