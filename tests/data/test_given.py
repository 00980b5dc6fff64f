import numpy as np
import pytest

from harness.data.given import samples_of
from harness.data.images import decode
from harness.errors import DataError
from harness.storage.hashing import digest
from tests.data.making import noise, png, write


def test_samples_of_anything(tmp_path):
    path = write(tmp_path, {"a.png": 1}) / "a.png"
    samples = samples_of([noise(1), path, png(1), str(path)])
    assert samples.ids == ["1", "a.png", "3", "a.png"]
    for image, hashed in zip(samples.images, samples.digests, strict=True):
        assert digest(image.read()) == hashed
        assert np.array_equal(decode(image.read()), noise(1))
    with pytest.raises(DataError, match="image 1 is a ndarray"):
        samples_of([np.zeros((2, 2))])
