import pickle
from typing import get_args

import numpy as np
import pytest
from PIL import Image

from harness.data.images import decode
from harness.data.perturb import Damage, Perturbation
from tests.data.making import load

NAMES = get_args(Damage)
PHOTO = decode(load(".", builtin="photos").images[0].read()).resize((224, 224))


def change(image, perturbation):
    """As a model would see it."""
    before, after = (x.resize((224, 224)) for x in (image, perturbation.apply(image, "abc")))
    return np.abs(np.asarray(after, float) - before).mean()


@pytest.mark.parametrize("name", NAMES)
def test_each_strength_does_more(name):
    changes = [0, *(change(PHOTO, Perturbation(name, strength, 0)) for strength in range(1, 6))]
    assert np.all(np.diff(changes) > 0)


@pytest.mark.parametrize("name", NAMES)
def test_a_large_photo_suffers_as_much(name):
    small, large = (change(PHOTO.resize((n, n)), Perturbation(name, 4, 0)) for n in (400, 1200))
    assert large == pytest.approx(small, rel=0.15)


@pytest.mark.parametrize("name", NAMES)
def test_one_pixel_survives(name):
    assert Perturbation(name, 5, 0).apply(Image.new("RGB", (1, 1)), "abc").size == (1, 1)


def test_the_draw_depends_on_seed_and_image_alone():
    def drawn(seed, digest):
        sent = pickle.loads(pickle.dumps(Perturbation("noise", 2, seed)))
        return sent.apply(PHOTO, digest).tobytes()

    assert drawn(1, "a") == drawn(1, "a")
    assert len({drawn(1, "a"), drawn(2, "a"), drawn(1, "b")}) == 3
