"""A synthetic shop: a folder of JPEG files, a table, and a 1,152-dimension model for them.

Unlike `scale_model`, it has what real data has: vectors in a narrow cone with a falling spectrum,
classes of very different sizes, several photos of one product, and some copies.
"""

import re
from pathlib import Path

import numpy as np
from PIL import Image

DIMENSION, CLASSES, BITS = 1152, 23, 20


def class_of(product: int) -> int:
    """The first products have every class twice; after them the first classes are commonest."""
    if product < 2 * CLASSES:
        return product % CLASSES
    return int(CLASSES * np.random.default_rng(product).random() ** 2)


class Model:
    fingerprint = "shop"
    logit_scale = 50.0

    def __init__(self) -> None:
        self._centres = np.array([self._noise(0, number) for number in range(CLASSES + 1)])

    def embed_images(self, images: list[Image.Image]) -> np.ndarray:
        stripes = np.array(
            [np.asarray(image.convert("L").resize((BITS, 1), 4))[0] for image in images]
        )
        return np.array([self._photo(n) for n in ((stripes > 127) @ 2 ** np.arange(BITS)).tolist()])

    def embed_texts(self, texts: list[str]) -> np.ndarray:
        return np.array([self._text(*re.findall(r"(label|side|photo) (\d+)", t)[0]) for t in texts])

    def _text(self, name: str, number: str) -> np.ndarray:
        if name == "photo":
            return self._photo(int(number)) + 2 * self._noise(3, int(number))
        of_it = self._centres[int(number) : CLASSES : 2 if name == "side" else CLASSES]
        return 2 * self._centres[-1] + 0.45 * of_it.mean(axis=0)

    def _photo(self, number: int) -> np.ndarray:
        centre = 2 * self._centres[-1] + 0.45 * self._centres[class_of(number // 3)]
        return centre + self._noise(1, number // 3) + 0.6 * self._noise(2, number)

    def _noise(self, *seed: int) -> np.ndarray:
        return (
            np.random.default_rng(seed).standard_normal(DIMENSION)
            / np.arange(1, DIMENSION + 1) ** 0.7
        )


def write_shop(folder: Path, count: int) -> None:
    (folder / "photos").mkdir(parents=True)
    lines = ["Image;Label;Side;Group;Caption;Negative;Price"]
    for row in range(count):
        number = row - (row % 50 == 49 and row % 3 > 0)
        stripes = np.repeat((number >> np.arange(BITS) & 1) * 255, 16).astype(np.uint8)
        Image.fromarray(np.tile(stripes, (240, 1))).convert("RGB").save(
            folder / f"photos/{row}.jpg"
        )
        label = class_of(number // 3)
        cells = [f"photos/{row}.jpg", f"label {label}", f"side {label % 2}", f"product {row // 3}"]
        cells += [f"photo {row}", f"photo {(row + 3) % count}", f"{20 + 5 * label + row % 7},50 €"]
        lines.append(";".join(cells))
    (folder / "table.csv").write_text("\n".join(lines), encoding="utf-8")
