"""A folder of images: subfolders are labels, and `x.txt` or `metadata.csv` says the rest."""

import posixpath
from dataclasses import replace
from pathlib import Path

import pandas as pd

from harness.data.cells import Dialect
from harness.data.files import NamedImages, shown, walk
from harness.data.images import SUFFIXES
from harness.data.names import find, folded
from harness.data.rows import Rows, passed_over
from harness.data.spec import DatasetSpec
from harness.data.tables import Layout, open_table
from harness.data.tables.grid import read_text
from harness.errors import DataError, listing

METADATA = ("metadata.csv", "metadata.jsonl", "metadata.parquet")


def is_image(name: str) -> bool:
    return name[name.rfind(".") :].rstrip().lower() in SUFFIXES


def read(spec: DatasetSpec, root: Path) -> Rows:
    files = sorted(walk(root), key=shown)
    images = [name for name in files if is_image(name)]
    others = [name for name in files if not is_image(name)]
    rows, used = _from_metadata(root, images, others, spec) or _from_names(
        root, images, others, spec
    )
    unused = [shown(name) for name in others if name not in used]
    return replace(rows, notes=rows.notes + passed_over(unused, "file", "of another kind"))


def _with_subfolder_labels(frame: pd.DataFrame, paths: list[str]) -> pd.DataFrame:
    labels = [shown(path.partition("/")[0]) if "/" in path else "" for path in paths]
    if find("label", frame.columns) or not any(labels):
        return frame
    return frame.assign(label=pd.array(labels, dtype=str))


def caption_files(images: list[str], others: list[str]) -> list[str | None]:
    """For each `x.jpg`, its `x.txt` or `x.jpg.txt`."""
    exact = {name[:-4]: name for name in others if name.lower().endswith(".txt")}
    if not exact:
        return [None] * len(images)
    stems = [posixpath.splitext(name)[0] for name in images]
    claimed = {*stems, *images}
    loose = {folded(stem): name for stem, name in exact.items() if stem not in claimed}
    return [
        exact.get(name) or exact.get(stem) or loose.get(folded(stem))
        for name, stem in zip(images, stems, strict=True)
    ]


def _from_names(
    root: Path, images: list[str], others: list[str], spec: DatasetSpec
) -> tuple[Rows, set[str]]:
    def caption(name: str | None) -> str:
        try:
            return read_text(root / name, spec.encoding).strip() if name else ""
        except DataError as error:
            raise DataError(f"{shown(str(name))}: {error}") from error

    frame = _with_subfolder_labels(pd.DataFrame(index=pd.RangeIndex(len(images))), images)
    sidecars = caption_files(images, others)
    if any(sidecars):
        frame["caption"] = pd.array([caption(name) for name in sidecars], dtype=str)
    deep = [shown(name) for name in images if name.count("/") > 1]
    notes = [f"A label is the top subfolder, also for {listing(deep, 3)}."] if deep else []
    return Rows(frame, NamedImages(root, images), notes=notes), set(filter(None, sidecars))


def _from_metadata(
    root: Path, images: list[str], others: list[str], spec: DatasetSpec
) -> tuple[Rows, set[str]] | None:
    """Hugging Face's `imagefolder`: tables whose `file_name` column is a path from the table."""
    frames, paths, notes, used = [], [], [], set()
    spellings: dict[str, str] = {}
    dialect = Dialect()
    for name in others:
        if posixpath.basename(name).lower() not in METADATA:
            continue
        table = open_table(root / name, Layout(["file_name"], encoding=spec.encoding))
        if (column := find("file_name", table.frame.columns)) is None:
            continue
        typed = [path.replace("\\", "/").removeprefix("./") for path in table.frame[column]]
        paths += [path and posixpath.join(posixpath.dirname(name), path) for path in typed]
        frame = table.frame.drop(columns=column)
        frame = frame.rename(columns=lambda header: spellings.setdefault(folded(header), header))
        frames.append(_with_subfolder_labels(frame, typed))
        notes += table.notes
        dialect = table.dialect
        used.add(name)
    if not frames:
        return None
    listed = set(map(folded, paths))
    unlisted = [shown(name) for name in images if folded(name) not in listed]
    notes += passed_over(unlisted, "image", "that the metadata does not list")
    frame = pd.concat(frames, ignore_index=True).fillna("")
    return Rows(frame, NamedImages(root, paths), notes=notes, dialect=dialect), used
