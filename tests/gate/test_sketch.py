import numpy as np
import pytest

from harness.gate.sketch import Embedded, Sketch
from tests.world import unit


def embedded(vectors):
    names = list(map(str, range(len(vectors))))
    return [Embedded(np.arange(len(vectors), dtype=np.uint64), names, vectors.astype(np.float32))]


@pytest.mark.parametrize("drift", [0, 0.0002, 0.005, 0.1])
def test_the_error_is_a_share_of_the_drift(drift):
    random = np.random.default_rng(0)
    before = unit(random.normal(size=(500, 768)) + 1)
    after = unit(before + np.sqrt(2 * drift) * unit(random.normal(size=before.shape)))
    found = {
        int(name): 1 - cosine
        for cosine, name in Sketch.of(embedded(before)).cosines(embedded(after))
    }
    true = 1 - (before * after).sum(axis=1)
    assert [found[row] for row in range(500)] == pytest.approx(true, rel=0.8, abs=1e-7)
    assert np.mean(list(found.values())) == pytest.approx(true.mean(), rel=0.05, abs=1e-7)
