import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.svm import SVC

from harness.metrics import probes
from tests.world import unit


@pytest.mark.parametrize("count", [6, 60])
def test_pca_is_exact_and_sees_only_what_it_is_fitted_on(count):
    vectors = np.random.default_rng(0).normal(size=(100, 20)).astype(np.float32)
    expected = PCA(4, svd_solver="full").fit(vectors[:count].astype(float)).transform(vectors)
    found = probes.principal_components(vectors[:count], vectors, 4)
    assert np.abs(found) == pytest.approx(np.abs(expected), abs=1e-6)


def test_the_scalable_svm_agrees_with_the_exact_one(monkeypatch):
    classes = np.arange(900) % 3
    vectors = unit(np.eye(12)[classes] * 2 + np.random.default_rng(0).normal(size=(900, 12)) + 2)
    train, test = np.arange(600), np.arange(600, 900)
    exact = SVC(kernel="linear").fit(vectors[train], classes[train]).predict(vectors[test])
    assert (probes._svm(vectors, classes, train, test) == exact).all()
    monkeypatch.setattr(probes, "EXACT_SVM_SAMPLES", 100)
    assert (probes._svm(vectors, classes, train, test) == exact).mean() > 0.98
