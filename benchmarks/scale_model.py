"""A synthetic 768-dimension model, and data for it, so that only clipcheck's own work is timed.

Sample n is a tiny image that spells n. Its vector is a mix of its classes' directions and noise,
strong enough that the classes overlap.
"""

import io
import re
from pathlib import Path

import numpy as np
from PIL import Image

DIMENSION = 768
CLASSES = {"side": 2, "label": 10, "fine": 1000}
_STRENGTHS = {"side": 0.08, "label": 0.15, "fine": 0.25}
_NOISE_ROWS = (4093, 4091, 4079)  # primes, so that no two samples share all three rows


class Model:
    fingerprint = "synthetic"
    logit_scale = 30.0

    def __init__(self) -> None:
        normal = np.random.default_rng(0).standard_normal
        self._classes = {
            name: _STRENGTHS[name] * normal((count, DIMENSION), np.float32)
            for name, count in CLASSES.items()
        }
        self._noise = [normal((rows, DIMENSION), np.float32) / 3**0.5 for rows in _NOISE_ROWS]

    def embed_images(self, images: list[Image.Image]) -> np.ndarray:
        return self._samples(np.array([int.from_bytes(image.tobytes()[:4]) for image in images]))

    def embed_texts(self, texts: list[str]) -> np.ndarray:
        return np.array([self._text(text) for text in texts])

    def _samples(self, numbers: np.ndarray) -> np.ndarray:
        return sum(table[numbers % len(table)] for table in [*self._classes.values(), *self._noise])

    def _text(self, text: str) -> np.ndarray:
        name, number = re.findall(r"(side|label|fine|sample) (\d+)", text)[0]
        if name in CLASSES:
            return self._classes[name][int(number)]
        blur = np.random.default_rng(int(number)).standard_normal(DIMENSION, np.float32)
        return self._samples(np.array([int(number)]))[0] + 6 * blur


def png(number: int) -> bytes:
    file = io.BytesIO()
    Image.frombytes("RGB", (4, 4), number.to_bytes(4) * 12).save(file, "PNG", compress_level=0)
    return file.getvalue()


def write_table(path: Path, count: int) -> None:
    import pandas as pd

    numbers = range(count)
    columns = {name: [f"{name} {n % size}" for n in numbers] for name, size in CLASSES.items()}
    columns |= {
        "image": [png(n) for n in numbers],
        "caption": [f"sample {n}" for n in numbers],
        "negative": [f"sample {(n + 10) % count}" for n in numbers],
        "price": [100 + 10 * (n % 10) + n % 7 for n in numbers],
    }
    pd.DataFrame(columns).to_parquet(path, row_group_size=50_000)


def write_folder(path: Path, count: int) -> None:
    for number in range(count):
        folder = path / f"label {number % CLASSES['label']}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.png").write_bytes(png(number))
