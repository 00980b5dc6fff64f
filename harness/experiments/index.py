"""What a search looks through."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from harness.data.names import folded
from harness.data.samples import Samples
from harness.errors import DataError, suggestion
from harness.experiments.lab import Lab
from harness.experiments.sampling import codes, first_rows
from harness.records.base import Integers, Vectors, grouped
from harness.records.exhibits import Photo


class Index:
    """A dataset's distinct images, or its distinct captions."""

    def __init__(self, samples: Samples, of_captions: bool) -> None:
        self.samples, self.of_captions = samples, of_captions
        self.entry_of, self.contents = codes(
            samples.texts("caption") if of_captions else samples.digests
        )
        self.row_of = first_rows(self.entry_of)

    def __len__(self) -> int:
        return len(self.contents)

    def vectors(self, lab: Lab) -> Vectors:
        if self.of_captions:
            return lab.texts(self.contents)
        whole = len(self) == len(self.samples)
        return lab.images(self.samples if whole else self.samples.take(self.row_of))

    def photo(self, entry: int, score: str, right: bool | None) -> Photo:
        if self.of_captions:
            return Photo(name=self.contents[entry], caption=score, right=right)
        name = self.samples.ids[self.row_of[entry]]
        return Photo(name=name, caption=score, thumbnail=self.contents[entry], right=right)

    @cached_property
    def entry(self) -> dict[str, int]:
        """By image hash, or by caption."""
        return {content: entry for entry, content in enumerate(self.contents)}

    def rows_with_id(self, id: str) -> list[int]:
        return self._by_id.get(_plain(id), [])

    def with_id(self, id: str) -> list[int]:
        if not (rows := self.rows_with_id(id)):
            hint = suggestion(id, self.samples.ids[:10_000])
            raise DataError(f"dataset {self.samples.name!r} has no sample {id!r}{hint}")
        entries: list[int] = self.entry_of[rows].tolist()
        return entries

    def with_label(self, label: str) -> Integers:
        if folded(label) not in self._by_label:
            hint = suggestion(label, self.samples.classes)
            raise DataError(f"dataset {self.samples.name!r} has no label {label!r}{hint}")
        return self._by_label[folded(label)]

    @cached_property
    def _by_id(self) -> dict[str, list[int]]:
        return rows_by(map(_plain, self.samples.ids))

    @cached_property
    def _by_label(self) -> dict[str, Integers]:
        lists = enumerate(self.samples.lists("label"))
        rows = grouped((label, row) for row, labels in lists for label in labels)
        return {folded(label): np.unique(self.entry_of[each]) for label, each in rows.items()}


def _plain(id: str) -> str:
    return folded(id.replace("\\", "/"))


def rows_by(values: Iterable[str]) -> dict[str, list[int]]:
    return grouped((value, row) for row, value in enumerate(values))
