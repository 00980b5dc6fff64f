"""The sources of samples. A new one is a file with a `read`, a key of the spec and a line here."""

import os
from collections.abc import Callable
from pathlib import Path

from harness.data.files import existing
from harness.data.rows import Rows
from harness.data.sources import coco, folder, hub, shards, table
from harness.data.spec import DatasetSpec
from harness.errors import DataError, listing
from harness.storage.archives import downloaded_folder

SOURCES: dict[str, Callable[[DatasetSpec, Path], Rows]] = {
    "builtin": table.read_builtin,
    "coco": coco.read,
    "folder": folder.read,
    "hub": hub.read,
    "items": table.read_items,
    "shards": shards.read,
    "table": table.read,
}


def read_source(spec: DatasetSpec) -> Rows:
    try:
        return SOURCES[spec.source](spec, _root(spec))
    except OSError as error:
        name = Path(error.filename or "a file").name
        raise DataError(f"cannot read {name}: {error.strerror}") from error


def _root(spec: DatasetSpec) -> Path:
    root = spec.folder or Path()
    if spec.download:
        unpacked = downloaded_folder(spec.download)
        try:
            root = existing(unpacked, root.as_posix(), "folder")
        except DataError:
            top = listing(sorted(path.name for path in unpacked.iterdir()))
            raise DataError(f"the archive has no {root.as_posix()!r}; it holds {top}") from None
    elif not os.path.exists(root):  # noqa: PTH110
        root = existing(Path(root.anchor), root.relative_to(root.anchor).as_posix(), "folder")
    if not root.is_dir():
        raise DataError(f"{root.name!r} is a file, not a folder; name a table with `table`")
    return root
