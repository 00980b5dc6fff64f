import numpy as np

from harness.metrics import fitting
from harness.metrics.logistic import linear_probe
from harness.metrics.probes import EXACT_SVM_SAMPLES, learning_curve


def test_several_processes_give_what_one_does(monkeypatch):
    random, count = np.random.default_rng(0), 2 * EXACT_SVM_SAMPLES
    classes, groups = random.integers(2, size=count), np.arange(count)
    vectors = (random.normal(size=(count, 8)) / 4 + classes[:, None] / 8).astype(np.float32)
    training = groups // 2 % 3 != np.arange(3)[:, None]

    def fits(cores):
        monkeypatch.setattr(fitting, "core_share", lambda: cores)
        curve = learning_curve(vectors, classes, groups, [50, count], 2, 3, "stratified", "train")
        return curve | linear_probe(vectors, classes, groups, training, None, None, 5, 0)

    alone, together = fits(1), fits(2)
    np.testing.assert_equal(together, alone)
    assert together["trials"].sum(axis=1).tolist() == [100, 2 * count]
    assert 0.7 < (together["logistic"] == classes).mean() < 0.8  # Φ(√8 / 4) = 0.76 at best
