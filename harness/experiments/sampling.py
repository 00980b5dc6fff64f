"""From samples to what a measurement needs: codes, groups, and a table of outcomes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from harness.data.names import folded
from harness.data.samples import Samples
from harness.errors import DataError, listing, suggestion
from harness.records.base import Floats, Integers
from harness.records.outcomes import Outcomes, sample_keys


def codes(values: Sequence[str]) -> tuple[Integers, list[str]]:
    """A number for each value, in order of first appearance, and the distinct values."""
    numbers, distinct = pd.factorize(np.array(values, dtype=object))
    return numbers.astype(np.int64), distinct.tolist()


def first_rows(numbers: Integers) -> Integers:
    """Where each code first appears."""
    return np.unique(numbers, return_index=True)[1]


def joined(a: Integers, b: Integers) -> Integers:
    """Groups in which samples that share a code of either kind are together."""
    if a.max() + 1 == len(a) or b.max() + 1 == len(b):
        return b if a.max() + 1 == len(a) else a
    from scipy.sparse import coo_array, csgraph

    size = a.max() + b.max() + 2
    links = coo_array((np.ones(len(a)), (a, b + a.max() + 1)), (size, size))
    return np.asarray(csgraph.connected_components(links, directed=False)[1][a], np.int64)


def groups_of(samples: Samples) -> Integers:
    """Samples of one `group`, and byte-identical images, are one group."""
    images = codes(samples.digests)[0]
    return joined(images, codes(samples.texts("group"))[0]) if samples.has("group") else images


def distinct_images(samples: Samples) -> tuple[Integers, Samples]:
    """Each row's place among the distinct images, and one sample for each of those."""
    numbers, distinct = codes(samples.digests)
    return numbers, samples if len(distinct) == len(samples) else samples.take(first_rows(numbers))


@dataclass(frozen=True)
class Labelled:
    dataset: str
    labels: list[str]
    names: list[str]
    """The distinct labels, sorted."""
    classes: Integers
    """Each sample's place in `names`."""

    @classmethod
    def of(cls, samples: Samples) -> "Labelled":
        """The labels of a dataset that must have two or more."""
        labels = samples.texts("label")
        numbers, seen = codes(labels)
        if len(seen) < 2:
            raise DataError(
                f"dataset {samples.name!r} has one class, {seen[0]!r}, where two are needed"
            )
        names, places = np.unique(np.array(seen, dtype=object), return_inverse=True)
        return cls(samples.name, labels, names.tolist(), places[numbers])

    @classmethod
    def if_any(cls, samples: Samples) -> "Labelled | None":
        """None where there are fewer than two labels."""
        return (
            cls.of(samples)
            if samples.has("label") and len(set(samples.texts("label"))) > 1
            else None
        )

    def index(self, typed: str, option: str) -> int:
        """The class that an option names."""
        for place, name in enumerate(self.names):
            if folded(name) == folded(typed):
                return place
        raise DataError(
            f"{option}: dataset {self.dataset!r} has no label {typed!r}"
            + suggestion(typed, self.names)
        )

    def sides(self, positive: str) -> tuple[Floats, tuple[str, str]]:
        """1 for each sample of the positive class, and what to call the rest and that class."""
        place = self.index(positive, "positive")
        rest = [name for name in self.names if name != self.names[place]]
        return (self.classes == place).astype(float), (listing(rest, 3), self.names[place])


def outcomes_of(
    samples: Samples,
    columns: Mapping[str, ArrayLike],
    truths: list[str] | None = None,
    captions: list[str] | None = None,
) -> Outcomes:
    """One outcome for each sample."""
    blank = [""] * len(samples)
    return Outcomes(
        keys=sample_keys(samples.digests, captions or blank),
        names=samples.ids,
        images=samples.digests,
        truths=truths or blank,
        groups=groups_of(samples),
        columns={},
    ).with_columns(**columns)
