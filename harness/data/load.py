"""From a suite's dataset specs to samples."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from PIL import Image

from harness.data.files import NamedImages
from harness.data.images import as_viewed
from harness.data.rows import Rows
from harness.data.samples import ImageSource, Samples
from harness.data.select import select
from harness.data.sources import read_source
from harness.data.spec import DatasetSpec
from harness.errors import (
    ClipcheckError,
    DataError,
    DownloadError,
    Unavailable,
    listing,
    suggestion,
)
from harness.records.wording import counted
from harness.storage.downloads import is_url
from harness.storage.hashing import digest

T = TypeVar("T")


class Datasets:
    """A suite's datasets. Each is loaded once, and one that failed fails again at once."""

    def __init__(self, specs: Mapping[str, DatasetSpec]) -> None:
        self._specs = specs
        self._rows: dict[str, Rows | ClipcheckError] = {}
        self._samples: dict[str, Samples | ClipcheckError] = {}

    def load(self, name: str) -> Samples:
        if name not in self._samples:
            optional = self._origin(name).optional
            try:
                self._samples[name] = _samples(name, self._selected(name))
            except ClipcheckError as error:
                kind = Unavailable if optional and isinstance(error, DownloadError) else type(error)
                self._samples[name] = kind(f"dataset {name!r}: {error}")
        return _or_raise(self._samples[name])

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
        chain = [name]
        while True:
            if (spec := self._specs.get(last := chain[-1])) is None:
                raise DataError(f"there is no dataset {last!r}{suggestion(last, self._specs)}")
            if spec.parent is None:
                return spec
            if spec.parent in chain:
                raise DataError(f"`from` goes in a circle: {' → '.join([*chain, spec.parent])}")
            chain.append(spec.parent)

    def _selected(self, name: str) -> Rows:
        if name not in self._rows:
            spec = self._specs[name]
            try:
                rows = self._selected(spec.parent) if spec.parent else read_source(spec)
                if not len(rows.frame):
                    raise DataError(" ".join(["it has no samples.", *rows.notes]).rstrip("."))
                self._rows[name] = select(rows, spec)
            except ClipcheckError as error:
                self._rows[name] = error
        return _or_raise(self._rows[name])


def _or_raise(result: T | ClipcheckError) -> T:
    if isinstance(result, ClipcheckError):
        raise result
    return result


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


@dataclass(frozen=True)
class ImageBytes:
    content: bytes

    def read(self) -> bytes:
        return self.content


def samples_of(images: Sequence[Path | str | bytes | Image.Image]) -> Samples:
    """Samples from paths, URLs, files' bytes or open images, in their order."""
    named = {row: str(image) for row, image in enumerate(images) if isinstance(image, Path | str)}
    gathered = NamedImages(Path.cwd(), list(named.values())).gather(np.arange(len(named)))
    found = dict(zip(named, zip(*gathered, strict=True), strict=True))
    ids: list[str] = []
    sources: list[ImageSource] = []
    digests: list[str] = []
    for row, image in enumerate(images):
        if row not in found:
            content = _encoded(image, row + 1)
            found[row] = (str(row + 1), ImageBytes(content), digest(content))
        id, source, image_digest = found[row]
        ids.append(id)
        sources.append(source)
        digests.append(image_digest)
    return Samples("images", ids, sources, digests, pd.DataFrame(index=pd.RangeIndex(len(ids))))


def _encoded(image: object, number: int) -> bytes:
    if isinstance(image, bytes):
        return image
    if not isinstance(image, Image.Image):
        raise DataError(
            f"image {number} is a {type(image).__name__}; give a path, a URL, bytes or a PIL image"
        )
    saved = io.BytesIO()
    try:
        as_viewed(image.copy()).save(saved, "PNG", compress_level=1)
    except (OSError, ValueError) as error:
        raise DataError(f"image {number} cannot be read: {error}") from error
    return saved.getvalue()
