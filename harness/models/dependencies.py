"""What a factory's vectors may depend on, found without running it.

A module imported inside `embed_images`, or settings read there, decide the vectors, yet a warm
cache never calls it. Without these in the key, an edit to them would pass unseen. Too much in the
key costs only time, so every guess errs that way.
"""

import ast
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from pydantic import JsonValue

from harness.models.spec import ModelSpec
from harness.storage.hashing import digest_of
from harness.storage.stamps import file_digests

_SETTINGS_AND_WEIGHTS = (
    *(".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".npy", ".npz", ".pkl", ".joblib"),
    *(".pt", ".pth", ".ckpt", ".bin", ".safetensors", ".onnx", ".model"),
)
_READS_A_VARIABLE = re.compile(
    r"""(?:getenv\(|environ\.get\(|environ\[)\s*["'](\w+)["'](?!\] *=[^=])"""
)
_COMPUTED_END = re.compile(r"(?:^[._-]|(?<=[}*])|(?<=%[sd]))[^/{}*%]*$")
"""What is left of f"{name}.pt", "{}_best.pt" or "%s.pt" once the computed part is gone."""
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
    variables: dict[str, str | None] = field(default_factory=dict)

    def digest(self) -> str:
        return digest_of(
            sorted(file_digests(self.files)), _installed_source(self.libraries), self.variables
        )


def dependencies_of(spec: ModelSpec) -> Dependencies:
    source = (spec.factory or "").rpartition(":")[0]
    is_file = source.endswith(".py")
    folders = [Path(source).parent] if is_file else [spec._suite_folder, Path.cwd()]
    found = Dependencies(folders[0])
    waiting = [Path(source)] if is_file else list(_modules(source, folders, found))
    found.root = next((f for f in folders if waiting and f in waiting[0].parents), folders[0])
    texts = set(_texts_in(spec.args))
    while waiting:
        if (module := waiting.pop()) in found.files:
            continue
        found.files.add(module)
        try:
            nodes = list(ast.walk(ast.parse(code := module.read_bytes())))
        except (SyntaxError, ValueError):  # Importing it will say so.
            continue
        waiting += [file for node in nodes for file in _imported(node, module, folders, found)]
        texts |= {
            n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)
        }
        for name in _READS_A_VARIABLE.findall(code.decode(errors="replace")):
            found.variables[name] = os.environ.get(name)
    texts |= set(filter(None, found.variables.values()))
    starts = {Path.cwd(), *folders, *(module.parent for module in found.files)}
    found.files |= set(_files_named(texts, starts))
    return found


def _imported(
    node: ast.AST, module: Path, folders: Sequence[Path], found: Dependencies
) -> Iterator[Path]:
    if isinstance(node, ast.ImportFrom):
        names = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
        if node.level:
            package = module.parents[node.level - 1 : node.level]
            yield from (file for name in names for file in _files_of(name, package))
            return
    else:
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
    yield from (file for name in names for file in _modules(name, folders, found))


def _modules(name: str, folders: Sequence[Path], found: Dependencies) -> Iterator[Path]:
    """The user's files that an import runs: beside the factory, or wherever else Python looks."""
    top = name.partition(".")[0]
    if (beside := list(_files_of(name, folders))) or top in {*sys.stdlib_module_names, "__main__"}:
        yield from beside
    elif spec := find_spec(top):
        places = [
            Path(each).parent for each in spec.submodule_search_locations or [spec.origin or ""]
        ]
        if any(place.name in ("site-packages", "dist-packages") for place in places):
            found.libraries.add(top)
        else:  # An editable install, or PYTHONPATH.
            yield from _files_of(name, places)


def _files_of(name: str, folders: Sequence[Path]) -> Iterator[Path]:
    parts = name.split(".")
    for path in (f.joinpath(*parts[: depth + 1]) for f in folders for depth in range(len(parts))):
        yield from filter(Path.is_file, [path / "__init__.py", Path(f"{path}.py")])


def _installed_source(packages: set[str]) -> list[str]:
    """The hashes that the installer noted, which change even where a version does not."""
    line = re.compile(rf"\n(?:{'|'.join(packages)})(?:/[^,\n]*)?\.py,[^,]+")
    records = (each.read_text("RECORD") for each in metadata.distributions()) if packages else ()
    return sorted({match for record in records for match in line.findall(f"\n{record}")})


def _texts_in(value: JsonValue) -> list[str]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _texts_in(item)]
    return [value] if isinstance(value, str) else []


def _files_named(texts: Iterable[str], folders: set[Path]) -> Iterator[Path]:
    """Each text may be a folder of a path, its file, or the end of a name that is computed.

    Unlike Path's, the tests of os.path take any text, however long.
    """
    texts = [os.path.expanduser(text) for text in texts if text.strip("./")]  # noqa: PTH111
    steps = {*texts, *(text.partition("{")[0].rpartition("/")[0] for text in texts)} - {""}
    named: set[Path] = set()
    for _ in range(_DEEPEST):
        paths = (folder / step for folder in folders | named for step in steps)
        named |= set(filter(os.path.isdir, paths))
    names = [text for text in texts if text.lower().endswith(_SETTINGS_AND_WEIGHTS)]
    ends = tuple(end[0] for name in names if (end := _COMPUTED_END.search(name)))
    for folder in folders | named:
        is_checkpoint = folder in named and os.path.isfile(folder / "config.json")  # noqa: PTH113
        wanted = _SETTINGS_AND_WEIGHTS if is_checkpoint else ends
        listed = (file for file in folder.glob("*") if file.name.endswith(wanted)) if wanted else ()
        files = filter(os.path.isfile, [*(folder / name for name in names), *listed])
        yield from (file for file in files if os.access(file, os.R_OK))
