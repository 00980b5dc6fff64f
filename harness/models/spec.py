"""A model as a suite describes it."""

import os
import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, JsonValue, PrivateAttr, ValidationInfo, field_validator, model_validator

from harness.errors import suggestion
from harness.models.registry import BUILT_IN, backend_names
from harness.records.base import Spec, from_suite, suite_folder

Precision = Literal["fp32", "tf32", "bf16", "fp16", "int8", "fast"]

_HUB_ID = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_FACTORY = re.compile(r"(.+\.py|[\w.]+):([^\W\d][\w.]*)")
_DEVICE = re.compile(r"auto|cpu|(cuda|mps|xpu)(:\d+)?")

_CHECKPOINT = {"id", "revision", "optional", "device"}
_TORCH = _CHECKPOINT | {"precision", "trust_remote_code"}
# A key that a back end would ignore is refused: the run would measure something else.
_KEYS = {
    "auto": _TORCH,
    "transformers": _TORCH,
    "sentence-transformers": _TORCH | {"as_shipped"},
    "open_clip": _CHECKPOINT | {"precision", "architecture"},
    "onnx": _CHECKPOINT | {"variant"},
    "python": {"factory", "args", "optional"},
}


class ModelSpec(Spec):
    """A hub id, a folder or a factory, alone or in a mapping with these keys."""

    id: str | None = None
    """A Hugging Face hub id, or a folder."""
    revision: str | None = None
    """A commit, tag or branch of a hub model."""
    backend: str = "auto"
    """`auto`, `transformers`, `sentence-transformers`, `open_clip`, `onnx` or `python`."""
    device: str = "auto"
    """`auto` (CUDA, then MPS, then CPU), or a torch device such as `cpu` or `cuda:1`."""
    precision: Precision = "fp32"
    """The arithmetic; `fast` is the quickest on this hardware that stays close to `fp32`."""
    optional: bool = False
    """If the model cannot be downloaded, skip its cases instead of failing them."""
    factory: str | None = None
    """For `python`: `file.py:function` or `package.module:function`."""
    args: dict[str, JsonValue] = Field(default_factory=dict)
    """Keywords for the factory, or for a third party's back end."""
    trust_remote_code: bool = False
    """Let the checkpoint run its own Python code."""
    as_shipped: bool = False
    """For `sentence-transformers`: keep the library's defaults even where wrong; never cached."""
    architecture: str | None = None
    """For `open_clip`, where `id` is a file of weights: the model's name, such as `ViT-B-32`."""
    variant: str | None = None
    """For `onnx`: `int8` picks `vision_model_int8.onnx` and `text_model_int8.onnx`."""

    _suite_folder: Path = PrivateAttr(default_factory=Path.cwd)

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = {"factory" if _FACTORY.fullmatch(value) else "id": value}
        if isinstance(value, dict) and value.get("factory"):
            return {"backend": "python"} | value
        return value

    @field_validator("id")
    @classmethod
    def _locate_folder(cls, typed: str | None, info: ValidationInfo) -> str | None:
        if typed is None:
            return None
        if not (typed := typed.strip()):
            raise ValueError("a model's id cannot be empty")
        if "://" in typed:
            raise ValueError(
                "a model's id is a hub id, such as 'owner/name', or a folder; not a URL"
            )
        path = from_suite(typed, info)
        return typed if _HUB_ID.fullmatch(typed) and not os.path.exists(path) else str(path)  # noqa: PTH110

    @field_validator("factory")
    @classmethod
    def _locate_file(cls, typed: str | None, info: ValidationInfo) -> str | None:
        if typed is None:
            return None
        if not (parts := _FACTORY.fullmatch(typed.strip())):
            raise ValueError("a factory is written 'file.py:function' or 'package.module:function'")
        source, function = parts.groups()
        return f"{from_suite(source, info) if source.endswith('.py') else source}:{function}"

    @field_validator("backend")
    @classmethod
    def _known_backend(cls, name: str) -> str:
        if name not in BUILT_IN and name not in backend_names():
            raise ValueError(f"there is no back end {name!r}{suggestion(name, backend_names())}")
        return name

    @field_validator("device")
    @classmethod
    def _known_device(cls, name: str) -> str:
        if not _DEVICE.fullmatch(name):
            raise ValueError(f"there is no device {name!r}; write auto, cpu, cuda, cuda:1 or mps")
        return name

    @model_validator(mode="after")
    def _keys_fit_backend(self, info: ValidationInfo) -> Self:
        if info.context:
            self._suite_folder = suite_folder(info)
        if self.backend not in _KEYS:
            return self
        needed = "factory" if self.backend == "python" else "id"
        if not getattr(self, needed):
            raise ValueError(f"a model with backend {self.backend!r} needs {needed!r}")
        given = self.model_dump(exclude_defaults=True, exclude={"backend"})
        if ignored := sorted(set(given) - _KEYS[self.backend]):
            raise ValueError(
                f"{ignored[0]!r} has no effect with backend {self.backend!r}; remove it"
            )
        if self.revision and self.path:
            raise ValueError(f"'revision' is for hub models, and {self.label} is a folder")
        return self

    @property
    def path(self) -> Path | None:
        """Where the model is, if `id` is no hub id."""
        return Path(self.id) if self.id and Path(self.id).is_absolute() else None

    @property
    def label(self) -> str:
        """The id or the factory, with no absolute path."""
        name = self.factory or self.id or self.backend
        if not (path := Path(name)).is_absolute():
            return name
        inside = Path.cwd() in path.parents and ".." not in path.parts
        return path.relative_to(Path.cwd()).as_posix() if inside else path.name

    def with_id(self, id: str) -> "ModelSpec":
        """This spec for other weights, or another factory; paths start at the working folder."""
        other = ModelSpec.model_validate(id)
        if (other.backend == "python") != (self.backend == "python"):
            return other
        changed = {"id": other.id, "factory": other.factory, "revision": None, "optional": False}
        return self.model_copy(update=changed)
