import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from harness.experiments.kinds.data_efficiency import DataEfficiency
from tests.experiments.kinds.making import accuracy


def test_data_efficiency_equals_scikit_learns(world):
    world.shop(classes=("boot", "coat"), noise=1.5)
    found = world.values(
        "data_efficiency", split="stratified", fractions=[0.5], repeats=3, pca_dim=4
    )
    subsets = [np.random.RandomState(repeat).permutation(60)[:30] for repeat in range(3)]
    centroid, svm = (
        np.mean(
            [
                accuracy(probe, world.images[rows], world.classes[rows], 5, r)
                for r, rows in enumerate(subsets)
            ]
        )
        for probe in (
            make_pipeline(PCA(4, svd_solver="full"), NearestCentroid()),
            SVC(kernel="linear"),
        )
    )
    expected = {"centroid@0.5": centroid, "svm@0.5": svm, "low_data_advantage": centroid - svm}
    assert found == pytest.approx(expected)


def test_odd_class_sizes_do_not_push_the_svm_below_chance(world):
    images = world.shop(140, ("boot", "coat"), noise=0.7).images
    world.vectors(images + 1)  # Real vectors lie close together, where C=1 follows the majority.
    assert world.values("data_efficiency", fractions=[0.1])["svm@0.1"] > 0.75


def test_a_limit_on_samples_is_named(world, monkeypatch):
    monkeypatch.setattr(DataEfficiency, "MOST_SAMPLES", 50)
    assert "at most 50 samples" in world.shop().error("data_efficiency")
