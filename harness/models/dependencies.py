"""The user's files that a factory may use, found without running it.

A module imported inside `embed_images`, or settings read there, decide the vectors, yet a warm
cache never calls it. Without these in the key, an edit to them would pass unseen.
"""

import ast
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pydantic import JsonValue

from harness.models.spec import ModelSpec

_SETTINGS_AND_WEIGHTS = {
    *(".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".npy", ".npz", ".pkl", ".joblib"),
    *(".pt", ".pth", ".ckpt", ".bin", ".safetensors", ".onnx", ".model"),
}


def factory_files(spec: ModelSpec) -> tuple[Path, set[Path]]:
    """The folder of the factory's code; its modules, and the files that they or `args` name."""
    source = (spec.factory or "").rpartition(":")[0]
    if source.endswith(".py"):
        folders, waiting = [Path(source).parent], [Path(source)]
    else:
        folders = [spec._suite_folder, Path.cwd()]
        waiting = list(_modules([source], folders))
    root = next((each for each in folders if waiting and each in waiting[0].parents), folders[0])
    modules: set[Path] = set()
    named = set(_files_named(_texts_in(spec.args), folders))
    while waiting:
        if (module := waiting.pop()) in modules:
            continue
        modules.add(module)
        try:
            nodes = list(ast.walk(ast.parse(module.read_bytes())))
        except (SyntaxError, ValueError):  # Importing it will say so.
            continue
        waiting += [file for node in nodes for file in _imported(node, module, folders)]
        texts = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
        named.update(_files_named(texts, [module.parent, *folders]))
    return root, modules | named


def _imported(node: ast.AST, module: Path, folders: Sequence[Path]) -> Iterator[Path]:
    names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
    if isinstance(node, ast.ImportFrom):
        names = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
        folders = module.parents[node.level - 1 : node.level] if node.level else folders
    return _modules(names, folders)


def _modules(names: list[str], folders: Sequence[Path]) -> Iterator[Path]:
    for place in folders:
        for parts in (name.split(".") for name in names):
            for depth in range(1, len(parts) + 1):
                path = place.joinpath(*parts[:depth])
                yield from filter(Path.is_file, [path / "__init__.py", Path(f"{path}.py")])


def _texts_in(value: JsonValue) -> list[str]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _texts_in(item)]
    return [value] if isinstance(value, str) else []


def _files_named(texts: Iterable[str], folders: Sequence[Path]) -> Iterator[Path]:
    for path in {
        folder / text for text in texts if text.strip("./") for folder in [*folders, Path.cwd()]
    }:
        # Unlike Path's, this test takes any text, however long.
        is_checkpoint = os.path.isfile(path / "config.json")  # noqa: PTH113
        for file in path.iterdir() if is_checkpoint else [path]:
            if file.suffix.lower() in _SETTINGS_AND_WEIGHTS and os.path.isfile(file):  # noqa: PTH113
                yield file
