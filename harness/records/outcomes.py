"""What a case found for each sample. Intervals, paired tests and slices are made from these."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.records.base import Floats, Integers

Keys = NDArray[np.uint64]


def text_key(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


def image_key(digest: str) -> int:
    return int(digest[:16], 16)


def sample_keys(digests: Iterable[str], texts: Iterable[str]) -> Keys:
    """From the image, the text and their occurrence, so a key survives a rename or a new row."""
    seen: Counter[int] = Counter()
    keys = []
    for digest, text in zip(digests, texts, strict=True):
        key = (image_key(digest) if digest else 0) ^ (text_key(text) if text else 0)
        keys.append(key ^ seen[key])
        seen[key] += 1
    return np.array(keys, dtype=np.uint64)


def lowest(keys: Keys, most: int) -> Integers:
    """The rows of a fixed number of samples chosen by hash, in the order of their keys."""
    return np.argsort(keys, kind="stable")[:most]


@dataclass(frozen=True)
class Outcomes:
    keys: Keys
    names: list[str]
    images: list[str]
    """Each sample's image hash; empty for a text."""
    truths: list[str]
    """Each sample's right answer, such as its label."""
    groups: Integers
    """Samples of one group are not independent."""
    columns: dict[str, Floats]

    def __len__(self) -> int:
        return len(self.keys)

    def with_columns(self, **columns: ArrayLike) -> "Outcomes":
        added = {name: np.asarray(column, dtype=np.float64) for name, column in columns.items()}
        return replace(self, columns=self.columns | added)

    def take(self, rows: Integers) -> "Outcomes":
        listed = rows.tolist()
        return Outcomes(
            self.keys[rows],
            [self.names[row] for row in listed],
            [self.images[row] for row in listed],
            [self.truths[row] for row in listed],
            self.groups[rows],
            {name: column[rows] for name, column in self.columns.items()},
        )

    def shared_with(self, other: "Outcomes") -> tuple["Outcomes", "Outcomes"]:
        """Both sides, row for row, on the samples that they share with one right answer."""
        _, mine, theirs = np.intersect1d(self.keys, other.keys, return_indices=True)
        pairs = zip(mine.tolist(), theirs.tolist(), strict=True)
        same = np.array([self.truths[a] == other.truths[b] for a, b in pairs], dtype=bool)
        return self.take(mine[same]), other.take(theirs[same])
