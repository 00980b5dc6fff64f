"""Some items on their way to having vectors, from the cache or from an engine."""

from collections.abc import Callable, Iterable
from itertools import islice

import numpy as np

from harness.data.perturb import Perturbation
from harness.embedding.items import Batch, Items
from harness.embedding.shelf import Shelf
from harness.errors import ModelError
from harness.records.base import Vectors

_BLOCK = 256


class Request:
    """One row for each item, filled in place so that the vectors are held once.

    An entry of the shelf is the vector's float32 values, then one byte: whether the text was cut.
    """

    def __init__(
        self, items: Items, shelf: Shelf, perturbation: Perturbation | None, dimension: int | None
    ) -> None:
        self.items, self.shelf, self.perturbation = items, shelf, perturbation
        self.dimension = dimension
        self.missing: dict[str, int] = {}
        """The first row of each key that has no vector yet."""
        count = len(items.keys)
        self._firsts = np.fromiter(
            map(self.missing.setdefault, items.keys, range(count)), np.int64, count
        )
        self.vectors: Vectors = np.empty((count, dimension or 0), np.float32)
        self.cut = np.zeros(count, np.bool_)
        self.report: Callable[[int], None] = lambda remaining: None

    def missing_rows(self) -> list[int]:
        return self.items.in_working_order(self.missing.values())

    def look_up(self, keys: list[str]) -> None:
        """Take what the shelf has, which another process may just have embedded."""
        self._fill(self.shelf.get_many(keys))

    def deliver(self, batch: Batch) -> None:
        rows = zip(batch.keys, batch.vectors, batch.cut, strict=True)
        entries = {key: vector.tobytes() + bytes([cut]) for key, vector, cut in rows}
        self._fill(entries.items())  # first, since it refuses a vector of another dimension
        self.shelf.put_many(entries)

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

    def _fill(self, entries: Iterable[tuple[str, bytes]]) -> None:
        wanted = (entry for entry in entries if entry[0] in self.missing)
        while block := dict(islice(wanted, _BLOCK)):
            for size in dict.fromkeys(map(len, block.values())):
                self._check_dimension(size, block)
            rows = list(map(self.missing.pop, block))
            layout = np.dtype([("vector", np.float32, (self.dimension,)), ("cut", np.bool_)])
            records = np.frombuffer(b"".join(block.values()), layout)
            self.vectors[rows], self.cut[rows] = records["vector"], records["cut"]
        self.report(len(self.missing))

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
