"""A model that looks its vectors up. An image is a number, spelt by its first pixel."""

import json
import time
from pathlib import Path

import numpy as np


class TableModel:
    def __init__(self, table="vectors.json", scale=10.0, delay=0.0, texts=True):
        self.table = json.loads((Path(__file__).parent / table).read_text())
        self.logit_scale, self.delay = scale, delay
        if texts:
            self.embed_texts = lambda batch: np.array([self.table["texts"][text] for text in batch])

    def embed_images(self, images):
        time.sleep(self.delay * len(images))
        numbers = [int.from_bytes(image.tobytes()[:3]) for image in images]
        return np.array(
            [self.table["images"][number % len(self.table["images"])] for number in numbers]
        )
