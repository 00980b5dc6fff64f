import numpy as np
import pytest
from PIL import Image

from harness.data.perturb import Perturbation
from harness.storage.hashing import digest
from tests.world import unit

PIXELS = """
import numpy as np
class Pixels:
    def embed_images(self, images):
        return np.array([np.asarray(image.resize((4, 4))).ravel() - 100.0 for image in images])
    def embed_texts(self, texts):
        return np.array([np.eye(48)[0 if "boot" in text else 30] for text in texts])
"""


def test_robustness(world):
    world.shop(25, ("boot", "coat"))
    (world.folder / "pixels.py").write_text(PIXELS)
    files = [world.folder / f"photos/{row}.png" for row in range(25)]
    for row, file in enumerate(files):
        Image.fromarray(
            np.random.default_rng(row).integers(256, size=(8, 8, 3), dtype=np.uint8)
        ).save(file)

    def embed(damage):
        images = [damage(Image.open(file), digest(file.read_bytes())) for file in files]
        return unit([np.asarray(image.resize((4, 4))).ravel() - 100.0 for image in images])

    clean, damaged = embed(lambda image, _: image), embed(Perturbation("crop", 5, 3).apply)
    before, after = (
        ((each[:, 30] - each[:, 0]) * (2 * world.classes - 1) > 0).mean()
        for each in (clean, damaged)
    )
    cosine = (clean * damaged).sum(axis=1).mean()
    assert before != after
    found = world.values(
        "robustness",
        models={"m": "../pixels.py:Pixels"},
        perturbations=["crop"],
        strengths=[5],
        seed=3,
    )
    assert found == pytest.approx(
        dict.fromkeys(["mean_cosine", "cosine@crop5"], cosine)
        | dict.fromkeys(["mean_drop", "worst_drop"], before - after)
        | {"top1": before, "top1@crop5": after},
        abs=1e-6,
    )
