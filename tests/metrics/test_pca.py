import numpy as np
import pytest
from sklearn.decomposition import PCA

from harness.metrics.pca import principal_components


@pytest.mark.parametrize("count", [6, 60])
def test_pca_is_exact_and_sees_only_what_it_is_fitted_on(count):
    vectors = np.random.default_rng(0).normal(size=(100, 20)).astype(np.float32)
    expected = PCA(4, svd_solver="full").fit(vectors[:count].astype(float)).transform(vectors)
    found = principal_components(vectors[:count], vectors, 4)
    assert np.abs(found) == pytest.approx(np.abs(expected), abs=1e-6)


@pytest.mark.parametrize("count", [6, 60])
@pytest.mark.parametrize("distinct", [1, 2])
def test_components_that_the_samples_lack_are_zero(count, distinct):
    vectors = np.eye(20, dtype=np.float32)[np.arange(count) % distinct]
    found = principal_components(vectors, vectors, 4)
    assert found[:, distinct - 1 :] == pytest.approx(np.zeros((count, 5 - distinct)), abs=1e-9)
