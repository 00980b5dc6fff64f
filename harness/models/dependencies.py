"""What a factory's vectors may depend on, found without running it.

A module imported inside `embed_images`, or settings read there, decide the vectors, yet a warm
cache never calls it. Without these in the key, an edit to them would pass unseen. Too much in the
key costs only time, so every guess errs that way.
"""

import glob
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import metadata
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

from pydantic import JsonValue

from harness.models.mentions import Mentions
from harness.models.spec import ModelSpec
from harness.storage.hashing import digest_of
from harness.storage.stamps import file_digests

_SETTINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".env")
_MOST_SETTINGS_BYTES = 100_000
_SETTINGS_AND_WEIGHTS = (
    *_SETTINGS,
    *(".py", ".csv", ".tsv", ".npy", ".npz", ".pkl", ".joblib"),
    *(".pt", ".pth", ".pth.tar", ".ckpt", ".bin", ".safetensors", ".onnx", ".model"),
    *(".keras", ".h5", ".tflite", ".gguf", ".engine"),
)
_DYNAMIC_IMPORTS = {"import_module", "__import__", "resolve_name", "instantiate", "locate"}
_DEEPEST = 3
"""How many texts, such as "models" and "best", may be joined into the path of a folder."""


@dataclass
class Dependencies:
    root: Path
    """The folder of the factory's code."""
    files: set[Path] = field(default_factory=set)
    """The user's modules, and the settings and weights that they, `args` or `variables` name."""
    libraries: set[str] = field(default_factory=set)
    """The top-level names of the installed packages that those modules import."""
    variables: dict[str, str] = field(default_factory=dict)

    def code(self) -> str:
        """A hash of what is the user's own."""
        files = sorted(zip((f.name for f in self.files), file_digests(self.files), strict=True))
        return digest_of(files, self.variables)

    def digest(self) -> str:
        return digest_of(self.code(), _installed(self.libraries))


def dependencies_of(spec: ModelSpec) -> Dependencies:
    source = (spec.factory or "").rpartition(":")[0]
    is_file = source.endswith(".py")
    folders = [Path(source).parent] if is_file else [spec._suite_folder, Path.cwd()]
    found = Dependencies(folders[0])
    waiting = [Path(source)] if is_file else _modules(source, folders, found)
    found.root = next((f for f in folders if waiting and f in waiting[0].parents), folders[0])
    texts, starts, tried = set(_texts_in(spec.args)), {Path.cwd(), *folders}, set()
    while waiting:
        if (module := waiting.pop()) in found.files:
            continue
        found.files.add(module)
        said = Mentions.of(module)
        if said.names & _DYNAMIC_IMPORTS:  # It may import any module of its package, or beside it.
            waiting += _neighbours(module)
        for level, name in said.imports:
            if level:
                waiting += _files_of(name, module.parents[level - 1 : level])
            elif name not in tried:
                tried.add(name)
                waiting += _modules(name, folders, found)
        texts |= said.texts
        starts.update(module.parents[: 3 if said.names & {"parent", "parents", "dirname"} else 1])
        starts.update([Path.home()] if "home" in said.names else [])
        if said.names & {"environ", "getenv"}:
            named = said.texts & os.environ.keys() - {"_"}  # The shell sets that for each program.
            found.variables |= {name: os.environ[name] for name in named}
    named_files = set(_files_named(texts | set(found.variables.values()), starts))
    for file in named_files:  # Settings name files in their turn.
        if file.name.endswith(_SETTINGS) and file.stat().st_size < _MOST_SETTINGS_BYTES:
            words = set(re.findall(r"[\w./~-]+", file.read_text(errors="replace")))
            found.files.update(_files_named(words, starts | {file.parent}))
    found.files |= named_files
    return found


def _neighbours(module: Path) -> list[Path]:
    packages = list(takewhile(lambda folder: (folder / "__init__.py").is_file(), module.parents))
    if packages:
        return list(packages[-1].rglob("*.py"))
    inner = [file.parent for file in module.parent.glob("*/__init__.py")]
    return [*module.parent.glob("*.py"), *(file for each in inner for file in each.rglob("*.py"))]


def _modules(name: str, folders: Sequence[Path], found: Dependencies) -> list[Path]:
    """The user's files that an import runs: beside the factory, or wherever else Python looks."""
    top = name.partition(".")[0]
    if (beside := _files_of(name, folders)) or top in sys.stdlib_module_names:
        return beside
    places = []
    with suppress(ValueError):  # A module that was made by hand has no spec.
        if spec := find_spec(top):
            places = [
                Path(p).parent for p in spec.submodule_search_locations or [spec.origin or ""]
            ]
    if any(place.name in ("site-packages", "dist-packages") for place in places):
        found.libraries.add(top)
        return []
    return _files_of(name, places)  # An editable install, or PYTHONPATH.


def _files_of(name: str, folders: Sequence[Path]) -> list[Path]:
    parts = name.split(".")
    paths = [f.joinpath(*parts[: depth + 1]) for f in folders for depth in range(len(parts))]
    return [file for p in paths for file in (p / "__init__.py", Path(f"{p}.py")) if file.is_file()]


def _installed(packages: set[str]) -> list[str]:
    """The hashes that the installer noted, which change even where a version does not."""
    line = re.compile(rf"\n(?:{'|'.join(packages)})[/.][^,\n]*,[^,]+")
    records = (each.read_text("RECORD") for each in metadata.distributions()) if packages else ()
    return sorted({match for record in records for match in line.findall(f"\n{record}")})


def _texts_in(value: JsonValue) -> list[str]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _texts_in(item)]
    return [value] if isinstance(value, str) else []


def _files_named(texts: set[str], starts: set[Path]) -> Iterator[Path]:
    """Each text may be a folder of a path, or its end. os.path takes any text without raising."""
    paths = {os.path.expanduser(t).removeprefix("*/") for t in texts if t.strip("./*")}  # noqa: PTH111
    names = {path for path in paths if path.lower().endswith(_SETTINGS_AND_WEIGHTS)}
    steps, simple = {path for path in paths if "/" in path} - names, paths - names
    named: set[Path] = set()
    reached = starts
    for _ in range(_DEEPEST):
        inside = [f / step for f in reached for step in simple.intersection(_listed(f))]
        reached = (
            set(filter(os.path.isdir, inside + [f / s for f in reached for s in steps])) - named
        )
        named |= reached
    for folder in starts | named:
        is_checkpoint = folder in named and os.path.isfile(folder / "config.json")  # noqa: PTH113
        patterns = {f"*{suffix}" for suffix in _SETTINGS_AND_WEIGHTS} if is_checkpoint else set()
        for name in names | patterns:
            matches = glob.glob(name, root_dir=folder) if "*" in name else [name]  # noqa: PTH207
            files = filter(os.path.isfile, (folder / match for match in matches))
            yield from (file for file in files if os.access(file, os.R_OK))


def _listed(folder: Path) -> list[str]:
    return os.listdir(folder) if os.access(folder, os.R_OK) else []  # noqa: PTH208
