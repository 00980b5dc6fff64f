import numpy as np
from sklearn.svm import SVC

from harness.metrics import probes
from tests.world import unit


def test_the_scalable_svm_agrees_with_the_exact_one(monkeypatch):
    classes = np.arange(900) % 3
    vectors = unit(np.eye(12)[classes] * 2 + np.random.default_rng(0).normal(size=(900, 12)) + 2)
    train, test = np.arange(600), np.arange(600, 900)
    exact = SVC(kernel="linear").fit(vectors[train], classes[train]).predict(vectors[test])
    assert (probes._svm(vectors, classes, train, test) == exact).all()
    monkeypatch.setattr(probes, "EXACT_SVM_SAMPLES", 100)
    assert (probes._svm(vectors, classes, train, test) == exact).mean() > 0.98
