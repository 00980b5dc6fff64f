"""A factory for tests with several processes. Its log has a line for each item it embedded."""

import hashlib
import os
import signal
import time
from pathlib import Path

import numpy as np


class Model:
    fingerprint = "1"

    def __init__(self, log, seconds=0.0, die_at=None):
        self.log, self.seconds, self.die_at = Path(log), seconds, die_at

    def embed_images(self, images):
        return self._embed([image.tobytes() for image in images])

    def embed_texts(self, texts):
        return self._embed([text.encode() for text in texts])

    def _embed(self, contents):
        died = self.log.with_suffix(".died")
        done = len(self.log.read_text().splitlines()) if self.log.exists() else 0
        if self.die_at is not None and done >= self.die_at and not died.exists():
            died.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(self.seconds)
        hashes = [hashlib.sha256(content).digest() for content in contents]
        with self.log.open("a") as log:
            log.write("".join(f"{os.getpid()} {each.hex()}\n" for each in hashes))
        return np.array([np.frombuffer(each, np.int8) for each in hashes])
