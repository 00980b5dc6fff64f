"""WebDataset tars, with the class names and templates of CLIP_benchmark's layout."""

import glob
import json
import re
import tarfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from harness.data.cells import records_frame
from harness.data.files import MAX_FILE_BYTES, existing, in_order, is_junk, shown
from harness.data.images import SUFFIXES
from harness.data.rows import Gathered, Rows, passed_over
from harness.data.spec import DatasetSpec
from harness.data.tables.grid import read_text
from harness.data.tables.records import json_values
from harness.errors import DataError, listing, suggestion
from harness.records.base import Integers
from harness.storage.archives import DAMAGE, check_tar_is_whole, gunzipped
from harness.storage.hashing import digest, source_digest
from harness.storage.stamps import remembered

TAR_ENDINGS = (".tar", ".tar.gz", ".tgz")
_COLUMNS = {"cls": "label", "txt": "caption"}
_RANGE = re.compile(r"\{(\d{1,6})\.\.(\d{1,6})\}")


@dataclass(frozen=True, slots=True)
class TarImage:
    path: str
    offset: int
    size: int

    def read(self) -> bytes:
        try:
            with open(self.path, "rb") as file:  # noqa: PTH123
                file.seek(self.offset)
                return file.read(self.size)
        except OSError as error:
            raise DataError(f"its shard cannot be read ({error.strerror})") from error


@dataclass(frozen=True)
class _ShardImages:
    entries: list[tuple[str, TarImage, str]]

    def gather(self, rows: Integers) -> Gathered:
        kept = [self.entries[row] for row in rows.tolist()]
        return Gathered([e[0] for e in kept], [e[1] for e in kept], [e[2] for e in kept])


def read(spec: DatasetSpec, root: Path) -> Rows:
    tars = _tars(root, str(spec.shards), spec.split)
    by_lines = _shipped(tars[0], "dataset_type.txt") == ["retrieval"]
    records, entries, homes, skipped = [], [], [], []
    for tar in tars:
        plain = gunzipped(tar) if tar.suffix.lower() in (".gz", ".tgz") else tar
        learn = partial(_index, plain, tar.name)
        index = json.loads(remembered(str(plain), source_digest("data"), learn))
        skipped += index["skipped"]
        for key, sample in index["samples"].items():
            offset, size, image_digest = _image_of(
                sample["images"], spec.image, f"{tar.name}/{key}"
            )
            entries.append((key, TarImage(str(plain), offset, size), image_digest))
            homes.append(tar.name)
            record = sample["columns"]
            if by_lines and "caption" in record:
                record["caption"] = record["caption"].splitlines()
            records.append(record)
    if len({key for key, _, _ in entries}) < len(entries):
        entries = [(f"{home}/{e[0]}", e[1], e[2]) for home, e in zip(homes, entries, strict=True)]
    templates = _shipped(tars[0], "zeroshot_classification_templates.txt")
    return Rows(
        records_frame(records),
        _ShardImages(entries),
        templates=[template.replace("{c}", "{}") for template in templates if template],
        class_names={"label": _shipped(tars[0], "classnames.txt")},
        notes=passed_over(skipped, "file", "of another kind in the shards"),
    )


def _tars(root: Path, pattern: str, split: str | None) -> list[Path]:
    if span := _RANGE.search(pattern):
        numbers = range(int(span[1]), int(span[2]) + 1)
        start, end = pattern[: span.start()], pattern[span.end() :]
        tars = [root / f"{start}{number:0{len(span[1])}}{end}" for number in numbers]
        if missing := [tar.name for tar in tars if not tar.is_file()]:
            raise DataError(f"these shards are missing: {listing(missing)}")
    elif "*" in pattern:
        tars = in_order([root / name for name in glob.glob(pattern, root_dir=root)])  # noqa: PTH207
    elif (path := existing(root, pattern, "shard or folder")).is_dir():
        tars, split = _tars_of_split(path, split), None
    else:
        tars = [path]
    if split:
        raise DataError("`split` picks a subfolder, so `shards` must name a folder")
    if not tars:
        raise DataError(f"there are no tar files in {Path(pattern).name or root.name!r}")
    return tars


def _tars_in(folder: Path) -> list[Path]:
    return in_order([path for path in folder.iterdir() if path.name.lower().endswith(TAR_ENDINGS)])


def _tars_of_split(folder: Path, split: str | None) -> list[Path]:
    if split or not _tars_in(folder):
        splits = [
            path.name for path in sorted(folder.iterdir()) if path.is_dir() and _tars_in(path)
        ]
        if splits or split:
            folder /= chosen_split(split, splits)
    tars = _tars_in(folder)
    count = folder / "nshards.txt"
    if count.is_file() and (declared := read_text(count).strip()) != str(len(tars)):
        raise DataError(f"nshards.txt says {declared[:20]} shards, but there are {len(tars)}")
    return tars


def chosen_split(split: str | None, splits: list[str]) -> str:
    split = split or (splits[0] if len(splits) == 1 else "test")
    if split not in splits:
        raise DataError(f"there is no `split` {split!r}{suggestion(split, splits)}")
    return split


def _shipped(tar: Path, name: str) -> list[str]:
    """The lines of a file that lies beside the shards, or beside their split's folder."""
    for folder in (tar.parent, tar.parent.parent):
        if (folder / name).is_file():
            return [line.strip() for line in read_text(folder / name).strip().split("\n")]
    return []


def _image_of(images: dict[str, Any], wanted: str | None, sample: str) -> Any:
    if wanted in images:
        return images[wanted]
    if len(images) == 1 and not wanted:
        return next(iter(images.values()))
    if not images:
        raise DataError(f"the sample {sample} has no image")
    raise DataError(f"the sample {sample} has the images {listing(images)}; name one with `image`")


def _index(path: Path, shard: str) -> bytes:
    """Each sample's columns, and the place and hash of its images."""
    samples: dict[str, dict[str, dict[str, Any]]] = {}
    skipped, seen = [], set()
    try:
        with tarfile.open(path, "r:") as tar:
            for member in tar:
                name = shown(member.name).removeprefix("./").lstrip("/")
                if member.isdir() or any(map(is_junk, name.split("/"))):
                    continue
                if name in seen or member.size > MAX_FILE_BYTES or not member.isreg():
                    raise DataError(f"{name} is there twice, too large, or not a plain file")
                seen.add(name)
                # A sample's files share their name up to its first dot.
                part = name.rpartition("/")[2].partition(".")[2].lower()
                kind = part.rpartition(".")[2]
                if f".{kind}" not in SUFFIXES and kind not in (*_COLUMNS, "json"):
                    skipped.append(name)
                    continue
                sample = samples.setdefault(name[: -len(part) - 1], {"images": {}, "columns": {}})
                content = TarImage(str(path), member.offset_data, member.size).read()
                if f".{kind}" in SUFFIXES:
                    sample["images"][part] = member.offset_data, member.size, digest(content)
                else:
                    _add_columns(sample["columns"], part, content, name)
            check_tar_is_whole(tar)
    except DAMAGE as error:
        raise DataError(f"{shard} is not a whole tar file ({error})") from error
    except DataError as error:
        raise DataError(f"{shard}: {error}") from error
    return json.dumps({"samples": samples, "skipped": skipped}).encode()


def _add_columns(columns: dict[str, Any], part: str, content: bytes, name: str) -> None:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeError as error:
        raise DataError(f"{name} is not UTF-8 text") from error
    if part != "json":
        columns[_COLUMNS.get(part, part)] = text
        return
    for value in json_values(text):
        for key, cell in (value if isinstance(value, dict) else {"json": value}).items():
            columns.setdefault(key, cell)
