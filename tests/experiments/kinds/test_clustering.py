import numpy as np
import pytest
from sklearn import metrics
from sklearn.cluster import KMeans


def test_clustering_equals_scikit_learns(world):
    images, truth = world.shop(noise=0.6).images.astype(np.float32), world.classes
    found = KMeans(3, n_init=10, random_state=42).fit_predict(images)
    case = world.case("clustering", keywords=["boot", "coat", "hat"])
    assert {name: metric.value for name, metric in case.metrics.items()} == pytest.approx(
        {
            "nmi": metrics.normalized_mutual_info_score(truth, found),
            "ari": metrics.adjusted_rand_score(truth, found),
            "purity": metrics.cluster.contingency_matrix(truth, found).max(axis=0).sum() / 60,
            "silhouette": metrics.silhouette_score(images, found, metric="cosine"),
        },
        abs=1e-5,
    )
    assert all(photos[0].caption in heading for heading, photos in case.exhibits[1].rows)
    world.table(range(60))
    assert list(world.values("clustering", clusters=3)) == ["silhouette"]


def test_purity_cannot_fall_below_the_largest_class(world):
    assert "cannot fail" in world.shop().error("clustering", expect={"purity": {"min": 0.3}})
