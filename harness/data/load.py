"""From a suite's dataset specs to samples."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from harness.data.files import NamedImages
from harness.data.rows import Rows
from harness.data.samples import Samples
from harness.data.select import select
from harness.data.sources import read_source
from harness.data.spec import DatasetSpec
from harness.errors import (
    ClipcheckError,
    DataError,
    DownloadError,
    Failures,
    Unavailable,
    listing,
)
from harness.records.wording import counted
from harness.storage.downloads import is_url


class Datasets:
    """A suite's datasets. Each is loaded once, and one that failed fails again at once."""

    def __init__(self, specs: Mapping[str, DatasetSpec]) -> None:
        self._specs = specs
        self._rows: dict[str, Rows] = {}
        self._samples: dict[str, Samples] = {}
        self._failures = Failures()

    def load(self, name: str) -> Samples:
        if name not in self._samples:
            try:
                gather = partial(_samples, name, self._selected(name))
                self._samples[name] = self._failures.attempt(f"gather {name}", gather)
            except ClipcheckError as error:
                skipped = isinstance(error, DownloadError) and self._origin(name).optional
                kind = Unavailable if skipped else type(error)
                raise kind(f"dataset {name!r}: {error}") from error
        return self._samples[name]

    def needs_download(self, name: str) -> bool:
        """Whether its data is fetched, whether or not the cache has it by now."""
        spec = self._origin(name)
        if spec.hub:
            return not Path(spec.hub).is_absolute()
        if spec.download or spec.source not in ("table", "items", "coco"):
            return bool(spec.download)
        try:
            images = self._selected(name).images
        except ClipcheckError:
            return False
        return isinstance(images, NamedImages) and any(map(is_url, images.references))

    def _origin(self, name: str) -> DatasetSpec:
        """The spec at the start of a chain of `from`."""
        spec = self._specs[name]
        return self._origin(spec.parent) if spec.parent else spec

    def _selected(self, name: str) -> Rows:
        if name not in self._rows:
            spec = self._specs[name]
            if spec.parent:
                rows = self._selected(spec.parent)
            else:
                rows = self._failures.attempt(f"read {name}", partial(read_source, spec))
            if not len(rows.frame):
                raise DataError(" ".join(["it has no samples.", *rows.notes]).rstrip("."))
            self._rows[name] = select(rows, spec)
        return self._rows[name]


def _samples(name: str, rows: Rows) -> Samples:
    """Only now are images found, fetched and hashed: those of the rows that were kept."""
    if not len(rows.frame):
        raise DataError("its filters leave no samples")
    ids, sources, digests = rows.images.gather(rows.frame.index.to_numpy(dtype=np.int64))
    if "id" in rows.frame:
        ids = [id or name for id, name in zip(rows.frame["id"].tolist(), ids, strict=True)]
    _check_ids(ids, digests)
    return Samples(
        name,
        ids,
        sources,
        digests,
        rows.frame.reset_index(drop=True),
        classes=rows.classes,
        wordings=rows.wordings,
        templates=rows.templates,
        notes=rows.notes + _copies(ids, digests),
        dialect=rows.dialect,
    )


def _check_ids(ids: list[str], digests: list[str]) -> None:
    if len(set(ids)) == len(ids):
        return
    first: dict[str, str] = {}
    pairs = zip(ids, digests, strict=True)
    if shared := [id for id, image in pairs if first.setdefault(id, image) != image]:
        raise DataError(
            f"different images share the id {listing(dict.fromkeys(shared))}; "
            "name a column that tells them apart with `id`, such as that of the images"
        )


def _copies(ids: list[str], digests: list[str]) -> list[str]:
    if len(set(digests)) == len(digests):
        return []
    first: dict[str, str] = {}
    pairs = zip(ids, digests, strict=True)
    copies = {id: first[image] for id, image in pairs if first.setdefault(image, id) != id}
    if not copies:
        return []
    examples = listing((f"{copy} = {original}" for copy, original in copies.items()), 5)
    count = counted(
        len(copies), "image is a byte-identical copy", "images are byte-identical copies"
    )
    return [f"{count}: {examples}."]
