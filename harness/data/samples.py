"""A loaded dataset: columns, with each image's bytes read on demand."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
import pandas as pd

from harness.data.cells import Dialect, cell_items, cell_text, converted
from harness.data.names import find
from harness.data.numbers import parse_numbers
from harness.errors import DataError, listing, suggestion
from harness.records.base import Floats, Integers


class ImageSource(Protocol):
    """Where one image's bytes are. It is picklable, and threads may read it at once."""

    def read(self) -> bytes: ...


class ByRow(Protocol):
    def __getitem__(self, row: int, /) -> ImageSource: ...


class Picked(Sequence[ImageSource]):
    """Some rows of a long sequence, which makes each source only when it is asked for."""

    def __init__(self, images: ByRow, rows: Integers) -> None:
        self._images, self._rows = images, rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> ImageSource:  # type: ignore[override]
        return self._images[int(self._rows[index])]


@dataclass(frozen=True)
class Samples:
    name: str
    ids: list[str]
    """Rows that repeat an image may repeat its id."""
    images: Sequence[ImageSource]
    digests: list[str]
    """The hash of each image's bytes."""
    frame: pd.DataFrame
    """The other columns, with `label`, `caption` and `group` under those names."""
    classes: list[str] = field(default_factory=list)
    """Every label, those that `limit` cut off included."""
    wordings: dict[str, str] = field(default_factory=dict)
    """The class names that the dataset ships, by label."""
    templates: list[str] = field(default_factory=list)
    """The zero-shot templates that the dataset ships, with `{}` for the class."""
    notes: list[str] = field(default_factory=list)
    dialect: Dialect = field(default_factory=Dialect)

    def __len__(self) -> int:
        return len(self.ids)

    def has(self, column: str) -> bool:
        return find(column, self.frame.columns) is not None

    def texts(self, column: str) -> list[str]:
        """One text for each sample; a missing column or an empty cell is a `DataError`."""
        cells = self._cells(column)
        if "" in cells:
            empty = dict.fromkeys(id for id, cell in zip(self.ids, cells, strict=True) if not cell)
            raise DataError(f"dataset {self.name!r} has no {column} for {listing(empty)}")
        if column == "label":
            for cell in dict.fromkeys(cells):
                if len(cell_items(cell)) > 1:
                    raise DataError(
                        f"dataset {self.name!r} gives {self.ids[cells.index(cell)]} several "
                        f"labels, {cell}, where one is needed"
                    )
        return cells

    def numbers(self, column: str) -> Floats:
        """One finite number for each sample, or a `DataError` that names the cell."""
        return parse_numbers(
            self.texts(column),
            self.dialect,
            lambda row: f"dataset {self.name!r}: the {column} of {self.ids[row]}",
        )

    def lists(self, column: str) -> list[list[str]]:
        """The texts in each cell: a list's items, a lone text, or none for an empty cell.

        Equal cells share one list.
        """
        # A label or a caption is the text that was typed, whatever is in it.
        piped = self.dialect.piped and find(column, ["label", "caption"]) is None
        cells = self._cells(column)
        items = {cell: cell_items(cell, "|" if piped else None) for cell in set(cells)}
        return [items[cell] for cell in cells]

    def take(self, rows: Sequence[int] | Integers) -> "Samples":
        positions = np.asarray(rows, dtype=np.int64)
        listed = positions.tolist()
        return replace(
            self,
            ids=[self.ids[row] for row in listed],
            images=Picked(self.images, positions),
            digests=[self.digests[row] for row in listed],
            frame=self.frame.iloc[positions].reset_index(drop=True),
        )

    def _cells(self, column: str) -> list[str]:
        if (found := find(column, self.frame.columns)) is None:
            hint = _HOW_TO_GET.get(column, "") + suggestion(column, self.frame.columns)
            if unread := next((note for note in self.notes if _TABLE.search(note)), None):
                hint += f"\n{unread} To read a table, name it with `table:`."
            raise DataError(f"dataset {self.name!r} has no column {column!r}{hint}")
        cells = self.frame[found]
        if not isinstance(cells.dtype, pd.StringDtype):
            cells = cells.map(cell_text)
        return converted(cells.fillna(""))


_TABLE = re.compile(r"^Passed over .* of another kind: .*\.(csv|tsv|xlsx|jsonl?|parquet)\b", re.I)
_HOW_TO_GET = {
    "label": " (put the images in a subfolder for each label, or name a column with `label:`)",
    "caption": " (put x.txt beside x.jpg, or name a column with `caption:`)",
}
