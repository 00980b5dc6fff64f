"""A loaded dataset: columns, with each image's bytes read on demand."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import pandas as pd

from harness.records.base import Floats, Integers


class ImageSource(Protocol):
    """Where one image's bytes are. It is picklable, and threads may read it at once."""

    def read(self) -> bytes: ...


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

    def __len__(self) -> int:
        return len(self.ids)

    def has(self, column: str) -> bool:
        raise NotImplementedError

    def texts(self, column: str) -> list[str]:
        """One text for each sample; a missing column or an empty cell is a `DataError`."""
        raise NotImplementedError

    def numbers(self, column: str) -> Floats:
        """One finite number for each sample, or a `DataError` that names the cell."""
        raise NotImplementedError

    def lists(self, column: str) -> list[list[str]]:
        """The texts in each cell: a list's items, a lone text, or none for an empty cell."""
        raise NotImplementedError

    def take(self, rows: Sequence[int] | Integers) -> "Samples":
        raise NotImplementedError
