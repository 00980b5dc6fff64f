"""Small stand-ins for vectors, from which their drift can be estimated.

A random projection keeps distances, and for unit vectors cosine = 1 - distance² / 2. So the error
is a share (about 18%) of the drift itself, and vectors that did not move show none.
"""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from harness.records.base import Floats, Record, Vectors
from harness.records.outcomes import Keys

WIDTH = 64
MOST_VECTORS = 512


@dataclass(frozen=True)
class Embedded:
    """Some vectors of a case, with the key and the name of each."""

    keys: Keys
    names: Sequence[str]
    vectors: Vectors


@cache
def _projection(dimension: int) -> Floats:
    if dimension <= WIDTH:
        return np.eye(dimension)
    # RandomState's stream is frozen, as stored sketches need.
    signs = np.random.RandomState(dimension).randint(2, size=(dimension, WIDTH)) * 2 - 1
    return np.asarray(signs / np.sqrt(WIDTH))


def _projected(vector: Vectors) -> np.ndarray:
    return (vector @ _projection(len(vector))).astype("<f2")


def _found(parts: Sequence[Embedded], keys: Keys) -> dict[int, tuple[str, Vectors]]:
    return {
        int(part.keys[row]): (part.names[row], part.vectors[row])
        for part in parts
        for row in np.flatnonzero(np.isin(part.keys, keys)).tolist()
    }


class Sketch(Record):
    dimension: int
    rows: dict[str, str]
    """Base64 of float16, by key in hexadecimal."""

    @classmethod
    def of(cls, parts: Sequence[Embedded]) -> "Sketch":
        """Of a fixed number of the vectors, chosen by hash."""
        chosen = np.unique(np.concatenate([part.keys for part in parts]))[:MOST_VECTORS]
        rows = {
            f"{key:016x}": base64.b64encode(_projected(vector).tobytes()).decode()
            for key, (_, vector) in sorted(_found(parts, chosen).items())
        }
        return cls(dimension=parts[0].vectors.shape[1], rows=rows)

    def cosines(self, parts: Sequence[Embedded]) -> list[tuple[float, str]]:
        """For each vector that is still there: its cosine to the stored one, and its name."""
        keys = np.array([int(key, 16) for key in self.rows], dtype=np.uint64)
        cosines = []
        for key, (name, vector) in _found(parts, keys).items():
            stored = np.frombuffer(base64.b64decode(self.rows[f"{key:016x}"]), "<f2")
            step = _projected(vector).astype(float) - stored
            cosines.append((round(max(-1.0, 1 - float(step @ step) / 2), 7), name))
        return sorted(cosines)
