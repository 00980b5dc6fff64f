import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from tests.experiments.kinds.making import accuracy


@pytest.mark.parametrize("pca_fit", ["train", "all"])
def test_pca_sweep_equals_scikit_learns(world, pca_fit):
    images, expected = world.shop(noise=1.5).images, {}
    for name, probe in {"centroid": NearestCentroid(), "svm": SVC(kernel="linear", C=1)}.items():
        for dims in (2, 5, 10):
            pca = PCA(dims, svd_solver="full")
            given = (
                (make_pipeline(pca, probe), images)
                if pca_fit == "train"
                else (probe, pca.fit_transform(images))
            )
            expected[f"{name}@{dims}"] = accuracy(*given, world.classes)
        expected[f"best_{name}"] = max(expected[f"{name}@{dims}"] for dims in (2, 5, 10))
    expected["svm_advantage"] = np.mean(
        [expected[f"svm@{d}"] - expected[f"centroid@{d}"] for d in (2, 5, 10)]
    )
    assert world.values("pca_sweep", split="stratified", pca_fit=pca_fit) == pytest.approx(expected)


def test_dims_that_the_data_cannot_carry(world):
    assert "at most 16" in world.shop().error("pca_sweep", dims=[2, 30])
    assert "at most 16" in world.error("pca_sweep", expect={"svm@20": {"min": 0.1}})


def test_two_samples_a_class_are_fitted_on_alone(world):
    world.shop(4, ("boot", "coat"), noise=0.1)
    assert world.values("pca_sweep", dims=[1])["centroid@1"] == 1
    assert world.values("data_efficiency", fractions=[1], repeats=2)["centroid@1.0"] == 1
    assert world.values("linear_probe")["accuracy"] == 1
    assert "fewer of hat" in world.shop(5).error("pca_sweep")
