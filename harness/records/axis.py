"""A fitted direction in a model's space, saved so that it can score new photos."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import Field, JsonValue, ValidationError

from harness.errors import DataError, ModelError
from harness.records.base import Floats, Record, Vectors


def project(vectors: Vectors, direction: Floats) -> Floats:
    """Dot products in float64, without a float64 copy of the vectors."""
    scores: Floats = np.einsum("ij,j->i", vectors, direction, dtype=np.float64)
    return scores


class Axis(Record):
    """A photo's score is `vector · direction + offset`, or the exponential of that."""

    format: Literal[1] = 1
    labels: tuple[str, str] | None = None
    """What a negative and a positive score stand for."""
    log: bool = False
    model: dict[str, JsonValue] = Field(default_factory=dict)
    """The model that it was fitted on, as in a suite."""
    revision: str | None = None
    code: str | None = None
    """A hash of a factory's files."""
    offset: float
    direction: list[float]

    @classmethod
    def read(cls, path: Path | str) -> Self:
        try:
            return cls.model_validate_json(Path(path).read_bytes())
        except OSError as error:
            raise DataError(f"cannot read the axis {path}: {error.strerror}") from error
        except ValidationError as error:
            raise DataError(f"{path} is not an axis; a run saves them in latest/axes/") from error

    def score(self, vectors: Vectors) -> Floats:
        if vectors.shape[1] != len(self.direction):
            raise ModelError(
                f"the axis has {len(self.direction)} dimensions, "
                f"but this model's vectors have {vectors.shape[1]}"
            )
        scores = project(vectors, np.array(self.direction)) + self.offset
        return np.exp(scores) if self.log else scores
