"""What every spec and every record has in common."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    SerializationInfo,
    StringConstraints,
    ValidationInfo,
)

K = TypeVar("K")
V = TypeVar("V")

Vectors = NDArray[np.float32]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[list[Text], Field(min_length=1)]


def grouped(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    """The values of each key, both in the order met."""
    groups: dict[K, list[V]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


class Record(BaseModel):
    """Something clipcheck measured or decided. It is strict JSON: no NaN, no unknown key."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class Spec(Record):
    """Something the user wrote in a suite. Each field's docstring is its line in the reference.

    YAML scalars arrive as text, and pydantic types them.
    """

    model_config = ConfigDict(
        frozen=True, use_attribute_docstrings=True, coerce_numbers_to_str=True
    )


def suite_folder(info: ValidationInfo) -> Path:
    """The folder of the suite being validated; outside a suite, the working folder."""
    return Path((info.context or {}).get("folder", ".")).absolute()


def from_suite(path: Path | str, info: ValidationInfo) -> Path:
    """Unlike pathlib, os.path takes any text without raising."""
    return suite_folder(info) / os.path.expanduser(str(path).replace("\\", "/"))  # noqa: PTH111


def _as_written(path: Path, info: SerializationInfo) -> str:
    folder = (info.context or {}).get("folder")
    return Path(os.path.relpath(path, folder) if folder else path).as_posix()


SuitePath = Annotated[
    Path, AfterValidator(from_suite), PlainSerializer(_as_written, when_used="json")
]
