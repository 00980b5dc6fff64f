"""A model with its local files, for workers that cannot see the driver's disk."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from harness.models.dependencies import dependencies_of
from harness.models.encoder import Model
from harness.models.registry import resolve
from harness.models.spec import ModelSpec
from harness.storage.downloads import kept
from harness.storage.hashing import digest, digest_of

_PIECE_BYTES = 64 << 20


@dataclass(frozen=True)
class Parcel:
    spec: ModelSpec
    pieces: dict[str, list[Any]]
    """Each file's pieces in the object store, by its relative path."""
    name: str
    """A hash of the files."""

    @staticmethod
    def pack(spec: ModelSpec, model: Model, put: Callable[[bytes], Any]) -> "Parcel":
        root, files = _local_files(spec, model)
        pieces: dict[str, list[Any]] = {}
        digests = []
        for file in sorted(files):
            name = file.relative_to(root).as_posix()
            pieces[name] = []
            with file.open("rb") as stream:
                while piece := stream.read(_PIECE_BYTES):
                    pieces[name].append(put(piece))
                    digests.append((name, digest(piece)))
        if spec.id and not spec.path:  # a branch may move while workers start
            spec = spec.model_copy(update={"revision": model.revision})
        return Parcel(spec, pieces, digest_of(list(pieces), digests))

    def unpack(self, get: Callable[[Any], bytes]) -> Model:
        folder = kept(self.name, partial(self._write, get)) if self.pieces else Path.cwd()
        spec = self.spec.model_copy()
        spec._suite_folder = folder
        source, _, function = (spec.factory or "").rpartition(":")
        if spec.path:
            spec = spec.model_copy(update={"id": str(folder / spec.path.name)})
        elif source.endswith(".py"):
            spec = spec.model_copy(update={"factory": f"{folder / Path(source).name}:{function}"})
        return resolve(spec)

    def _write(self, get: Callable[[Any], bytes], folder: Path) -> None:
        for name, pieces in self.pieces.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("wb") as stream:
                stream.writelines(map(get, pieces))


def _local_files(spec: ModelSpec, model: Model) -> tuple[Path, set[Path]]:
    if path := spec.path:
        # Only what the model reads, where it says: a training folder holds much else.
        if read := getattr(model, "adapter", None) or getattr(model, "checkpoint", None):
            return path.parent, {read.folder / name for name in read.files}
        inside = (file for file in path.rglob("*") if file.is_file())
        visible = {file for file in inside if not _is_hidden(file.relative_to(path))}
        return path.parent, {path} if path.is_file() else visible
    if not spec.factory:
        return Path(), set()
    root = (found := dependencies_of(spec)).root
    inside = (file for file in found.files if root in file.parents)
    return root, {file for file in inside if ".." not in file.relative_to(root).parts}


def _is_hidden(relative: Path) -> bool:
    return any(part.startswith(".") for part in relative.parts)
