"""Images given one by one, outside any dataset: paths, URLs, bytes or open images."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from harness.data.files import NamedImages
from harness.data.images import as_viewed
from harness.data.samples import ImageSource, Samples
from harness.errors import DataError
from harness.storage.hashing import digest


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
