"""A model's files, in a folder or on the hub, and the hash that stands for them."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from harness.errors import ClipcheckError, ModelError
from harness.models import hub
from harness.models.spec import ModelSpec
from harness.records.base import grouped
from harness.storage.hashing import digest_of, source_digest, versions
from harness.storage.stamps import file_digests

_LIBRARIES = (
    "numpy",
    "pillow",
    "sentencepiece",
    "tokenizers",
    "torch",
    "torchvision",
    "transformers",
)
_SETTINGS = re.compile(
    r".*(config|token|vocab|merges|modules).*\.(json|txt)|.*\.(model|codes|jinja|py|tiktoken)"
)
_ELSEWHERE = re.compile(rb'"[\w.-]+/[\w.-]+--\w+\.\w+"|"transformers_weights"')
_NO_MODULE = re.compile(r"checkpoint-|onnx|openvino")
_SAFE_WEIGHTS = re.compile(
    r"(adapter_)?model((\.safetensors)?-\d+-of-\d+)?\.safetensors(\.index\.json)?"
)
_PICKLED_WEIGHTS = re.compile(r"(adapter|pytorch)_model(-\d+-of-\d+)?\.bin(\.index\.json)?")


def settings_files(names: Collection[str]) -> list[str]:
    """The configuration and vocabulary at the top of a repository."""
    return [name for name in names if "/" not in name and _SETTINGS.fullmatch(name)]


def torch_files(names: Collection[str]) -> list[str]:
    """What transformers and sentence-transformers read: one copy of the weights, no optimiser."""
    modular = "modules.json" in names
    folders = grouped(
        (path.parent, path.name)
        for path in map(PurePosixPath, names)
        if len(path.parts) == 1 or (modular and not _NO_MODULE.match(str(path)))
    )
    chosen = []
    for folder, files in folders.items():
        safe, pickled = (
            list(filter(kind.fullmatch, files)) for kind in (_SAFE_WEIGHTS, _PICKLED_WEIGHTS)
        )
        chosen += [str(folder / name) for name in settings_files(files) + (safe or pickled)]
    return chosen


@dataclass(frozen=True)
class Checkpoint:
    spec: ModelSpec
    choose: hub.Choose
    found_at: Path
    files: list[str]
    revision: str
    """The commit, or a hash of the files."""

    @classmethod
    def find(cls, spec: ModelSpec, choose: hub.Choose = torch_files) -> "Checkpoint":
        if spec.path is None:
            folder, files = hub.snapshot(str(spec.id), spec.revision, choose)
            return cls(spec, choose, folder, files, folder.name)
        if not spec.path.exists():
            raise ModelError(f"the model's folder {spec.path} does not exist")
        if spec.path.is_file() and not spec.architecture:
            raise ModelError(f"{spec.label} is a file; a model's id is the folder that holds it")
        if spec.path.is_file():
            folder, files = spec.path.parent, [spec.path.name]
        else:
            folder, files = spec.path, sorted(choose(hub.files_in(spec.path)))
        with loading(spec):
            digests = file_digests([folder / name for name in files])
        return cls(spec, choose, folder, files, digest_of(files, digests))

    @property
    def folder(self) -> Path:
        """On another machine, such as a Ray worker, this fetches the same commit."""
        if self.spec.path or all((self.found_at / name).exists() for name in self.files):
            return self.found_at
        return hub.snapshot(str(self.spec.id), self.revision, self.choose)[0]

    def settings(self, name: str) -> Any:
        """The content of one of its JSON files."""
        if name not in self.files:
            raise ModelError(f"the model {self.spec.label} has no {name}")
        try:
            return json.loads((self.folder / name).read_bytes())
        except (OSError, ValueError) as error:
            raise ModelError(f"cannot read {name} of {self.spec.label}: {error}") from error

    def identity(self, *libraries: str) -> str | None:
        """A hash of the files, the options, the libraries and our own code.

        There is none if the settings send transformers to code or weights that are not among them.
        """
        for name in self.files:
            if name.endswith("config.json") and _ELSEWHERE.search(
                (self.folder / name).read_bytes()
            ):
                return None
        options = self.spec.model_dump(exclude={"id", "revision", "optional"})
        code = versions(*_LIBRARIES, *libraries), source_digest("models")
        return digest_of(self.revision, sorted(self.files), options, code)


@contextmanager
def loading(spec: ModelSpec, verb: str = "load") -> Iterator[None]:
    """Whatever a library raises about a checkpoint becomes one message."""
    try:
        yield
    except ClipcheckError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:500]
        if "trust_remote_code" in str(error):
            reason = (
                "it needs its own Python code; if you trust that, set 'trust_remote_code: true'"
            )
        elif "weights_only" in str(error):
            reason = (
                "its weights are a pickle that is damaged or holds more than tensors, and could "
                "run code; save them as safetensors"
            )
        raise ModelError(f"cannot {verb} the model {spec.label}: {reason}") from error
