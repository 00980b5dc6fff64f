"""What a source gives: a table, and a way to get at the images of the rows that are kept."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import pandas as pd

from harness.data.cells import Dialect
from harness.data.samples import ImageSource
from harness.errors import listing
from harness.records.base import Integers
from harness.records.wording import counted


class Gathered(NamedTuple):
    names: list[str]
    """Each sample's id, unless it has one in an `id` column."""
    sources: Sequence[ImageSource]
    digests: list[str]


class Images(Protocol):
    def gather(self, rows: Integers) -> Gathered:
        """Find, fetch and hash the images of these rows, or list every one that is missing."""


@dataclass(frozen=True)
class Rows:
    frame: pd.DataFrame
    """Texts. The index is each row's place in `images`, and survives filtering."""
    images: Images
    classes: list[str] = field(default_factory=list)
    wordings: dict[str, str] = field(default_factory=dict)
    templates: list[str] = field(default_factory=list)
    class_names: dict[str, list[str]] = field(default_factory=dict)
    """For each column of class numbers, the names that the source ships."""
    notes: list[str] = field(default_factory=list)
    dialect: Dialect = field(default_factory=Dialect)


def passed_over(names: Sequence[str], noun: str, why: str) -> list[str]:
    """The note, if one is due, that these did not become samples."""
    return [f"Passed over {counted(len(names), noun)} {why}: {listing(names, 5)}."] if names else []
