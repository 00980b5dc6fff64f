"""What every spec and every record has in common."""

import os
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    PlainSerializer,
    SerializationInfo,
    ValidationInfo,
)

Vectors = NDArray[np.float32]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


class Record(BaseModel):
    """Something clipcheck measured or decided. It is strict JSON: no NaN, no unknown key."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )


class Spec(Record):
    """Something the user wrote in a suite. Each field's docstring is its line in the reference.

    YAML scalars arrive as text, and pydantic types them.
    """

    model_config = ConfigDict(frozen=True)


def suite_folder(info: ValidationInfo) -> Path:
    """The folder of the suite being validated; outside a suite, the working folder."""
    return Path((info.context or {}).get("folder", ".")).absolute()


def _from_suite_folder(path: Path, info: ValidationInfo) -> Path:
    return suite_folder(info) / Path(str(path).replace("\\", "/")).expanduser()


def _as_written(path: Path, info: SerializationInfo) -> str:
    folder = (info.context or {}).get("folder")
    return Path(os.path.relpath(path, folder) if folder else path).as_posix()


SuitePath = Annotated[
    Path, AfterValidator(_from_suite_folder), PlainSerializer(_as_written, when_used="json")
]
