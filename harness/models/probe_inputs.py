"""Made-up inputs on which two implementations of a model are compared. They never change."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from harness.models.encoder import Modality
from harness.records.base import Vectors

_TEXTS = (
    "a photo of a dog.",
    "Two people walk along a narrow street, past 12 old houses with red roofs, at night",
    "an expensive leather handbag on a white background",
    "sea",
    "a close-up of a small bird on a branch in the snow",
    "The kitchen has wooden cabinets and a large window.",
    "a blurry drawing of the number 7",
    "fresh fruit, bread and cheese on a table",
)


def probes(modality: Modality, count: int, skip: int = 0) -> list[Any]:
    if modality == "text":
        return list(_TEXTS[skip : skip + count])
    return [_scene(seed) for seed in range(skip, skip + count)]


def least_cosine(ours: Vectors, theirs: Vectors) -> float:
    """Over matching rows; -1 if any is not finite."""
    left, right = ours.astype(np.float64), theirs.astype(np.float64)
    with np.errstate(all="ignore"):
        lengths = np.linalg.norm(left, axis=1) * np.linalg.norm(right, axis=1)
        return float(np.nan_to_num((left * right).sum(axis=1) / lengths, nan=-1).min())


def _scene(seed: int) -> Image.Image:
    """Overlapping shapes of all sizes, which have roughly a photo's statistics."""
    random = np.random.RandomState(seed)
    size = (400, 300) if seed % 2 else (283, 371)
    image = Image.new("RGB", size, "grey")
    draw = ImageDraw.Draw(image)
    for rank in range(1, 300 if seed % 2 else 40):
        centre, reach = random.rand(2) * size, random.uniform(50, 300, 2) / rank**0.75
        colour = np.clip(random.uniform(0, 255) + random.normal(0, 30, 3), 0, 255).astype(int)
        shape = draw.ellipse if random.rand() < 0.5 else draw.rectangle
        shape([*(centre - reach), *(centre + reach)], fill=tuple(colour.tolist()))
    grain = random.normal(0, 4, (size[1], size[0], 1))
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(0.8))) + grain
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
