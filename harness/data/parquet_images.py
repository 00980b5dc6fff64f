"""Images stored inside Parquet files, streamed a few megabytes at a time."""

import os
import threading
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from harness.data.files import MOST_LISTED
from harness.data.rows import Gathered
from harness.data.samples import Picked
from harness.errors import DataError, listing
from harness.records.base import Integers
from harness.storage.hashing import DIGITS, digest
from harness.storage.stamps import remembered

_BATCH_BYTES = 2 * 1024**2
_HELD_BYTES = 96 * 1024**2
_NO_IMAGE = "-" * DIGITS


def is_binary(kind: Any) -> bool:
    tests = ("is_binary", "is_large_binary", "is_binary_view", "is_fixed_size_binary")
    return any(getattr(pa.types, test)(kind) for test in tests)


@dataclass(frozen=True)
class RowGroup:
    """One column of one row group: the unit that Parquet can seek to."""

    path: str
    modified: int
    """Tells a rewritten file's batches from those still held."""
    column: str
    number: int
    rows: int
    batch_rows: int

    def batches(self) -> Iterator[list[bytes | None]]:
        try:
            with pq.ParquetFile(self.path, buffer_size=1024**2, pre_buffer=False) as file:
                for batch in file.iter_batches(
                    self.batch_rows, [self.number], [self.column], use_threads=False
                ):
                    cells = batch.column(0)
                    if pa.types.is_struct(cells.type):
                        cells = cells.flatten()[cells.type.get_field_index("bytes")]
                    yield cells.to_pylist()
        except (pa.ArrowException, OSError) as error:
            raise DataError(f"{Path(self.path).name} is damaged or gone") from error

    def digests(self) -> str:
        """Those of its images, end to end."""

        def learn() -> bytes:
            images = (image for batch in self.batches() for image in batch)
            return "".join(digest(image) if image else _NO_IMAGE for image in images).encode()

        return remembered(self.path, [self.column, self.number], learn).decode()


class _Reader:
    """Holds the latest batches and its place in the file, so reading in order reads it once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: OrderedDict[tuple[RowGroup, int], tuple[list[bytes | None], int]]
        self._held = OrderedDict()
        self._held_bytes = 0
        self._group: RowGroup | None = None
        self._batches: Iterator[list[bytes | None]] = iter(())
        self._next = 0

    def read(self, group: RowGroup, row: int) -> bytes:
        wanted, place = divmod(row, group.batch_rows)
        with self._lock:
            if (group, wanted) not in self._held:
                self._advance(group, wanted)
            self._held.move_to_end((group, wanted))
            return self._held[group, wanted][0][place] or b""

    def _advance(self, group: RowGroup, wanted: int) -> None:
        if group != self._group or wanted < self._next:
            self._batches, self._next = group.batches(), 0
        self._group = None  # Until the batches below have been read without an error.
        while self._next <= wanted:
            if (batch := next(self._batches, None)) is None:
                raise DataError(f"{Path(group.path).name} changed while it was read")
            size = sum(len(image or b"") + 50 for image in batch)
            self._held_bytes += size - self._held.pop((group, self._next), ([], 0))[1]
            self._held[group, self._next] = batch, size
            self._next += 1
            while self._held_bytes > _HELD_BYTES and len(self._held) > 1:
                self._held_bytes -= self._held.popitem(last=False)[1][1]
        self._group = group


_READER = _Reader()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_READER.__init__)  # type: ignore[misc]


@dataclass(frozen=True, slots=True)
class PackedImage:
    group: RowGroup
    row: int

    def read(self) -> bytes:
        return _READER.read(self.group, self.row)


@dataclass(frozen=True)
class PackedImages:
    files: Sequence[Path]
    column: str

    @cached_property
    def _groups(self) -> list[RowGroup]:
        groups = []
        for path in self.files:
            modified, metadata = path.stat().st_mtime_ns, pq.read_metadata(path)
            for number in range(metadata.num_row_groups):
                group = metadata.row_group(number)
                # Dictionary encoding hides the size of repeated images, hence the ceiling.
                fitting = _BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)
                batch = min(max(fitting, 1), 256)
                groups.append(
                    RowGroup(str(path), modified, self.column, number, group.num_rows, batch)
                )
        return groups

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(group.rows for group in self._groups)]

    def __getitem__(self, row: int) -> PackedImage:
        place = bisect_right(self._starts, row) - 1
        return PackedImage(self._groups[place], row - self._starts[place])

    def gather(self, rows: Integers) -> Gathered:
        places = np.searchsorted(self._starts, rows, side="right") - 1
        joined = {place: self._groups[place].digests() for place in np.unique(places).tolist()}
        offsets = (rows - np.take(self._starts, places)) * DIGITS
        digests = [
            joined[place][offset : offset + DIGITS]
            for place, offset in zip(places.data, offsets.data, strict=True)
        ]
        names = [str(row) for row in (rows + 1).data]
        if _NO_IMAGE in digests:
            empty = [name for name, image in zip(names, digests, strict=True) if image == _NO_IMAGE]
            raise DataError(f"there is no image in row {listing(empty, MOST_LISTED)}")
        return Gathered(names, Picked(self, rows), digests)

    def paths(self) -> list[str] | None:
        """The path in each cell, where the column points to files and holds no bytes."""
        fields = pq.read_schema(self.files[0]).field(self.column).type
        if not pa.types.is_struct(fields) or fields.get_field_index("path") < 0:
            return None
        first = next((batch for group in self._groups for batch in group.batches()), [b""])
        if any(image is not None for image in first):
            return None
        paths = []
        for path in self.files:
            with pq.ParquetFile(path) as file:
                cells = file.read([f"{self.column}.path"]).column(0).to_pylist()
            paths += [(cell or {}).get("path") or "" for cell in cells]
        return paths
