from collections import Counter

import numpy as np
import pytest

from harness.data.images import decode
from harness.data.sources.table import BUILTIN
from tests.data.making import datasets


def test_the_embedded_sets():
    suite = datasets(".", photos="builtin:photos", fashion="builtin:fashion")
    photos, fashion = suite.load("photos"), suite.load("fashion")
    assert len({*photos.texts("caption"), *photos.texts("negative")}) == 2 * len(photos) == 40
    assert sorted(Counter(fashion.texts("label")).values()) == [20] * 8 + [70] * 2
    assert len(set(fashion.texts("label")[:10])) == 10
    ink = [np.mean(decode(image.read())) for image in fashion.images]
    assert fashion.numbers("ink") == pytest.approx(ink, abs=0.0051)
    assert not suite.needs_download("photos")
    assert sum(path.stat().st_size for path in BUILTIN.rglob("*")) < 3_000_000
