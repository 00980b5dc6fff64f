import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from harness.metrics import probes
from harness.metrics.centroid import CentroidClassifier
from harness.metrics.splits import class_splits, draw_by_class, group_splits
from tests.world import unit


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_centroid_classifier_is_a_scikit_learn_estimator():
    assert all(each["status"] != "failed" for each in check_estimator(CentroidClassifier()))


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


@given(seed=st.integers(0, 10**6))
def test_a_group_is_never_on_both_sides_and_each_sample_is_held_out_once(seed):
    groups = np.random.default_rng(seed).integers(15, size=60)
    for splits in (
        class_splits(groups % 2, groups, "grouped", 4, seed),
        group_splits(groups, 4, seed),
    ):
        assert sorted(np.concatenate([test for _, test in splits])) == list(range(60))
        assert not any(set(groups[train]) & set(groups[test]) for train, test in splits)


@given(seed=st.integers(0, 10**6))
def test_a_draw_has_two_groups_of_each_class(seed):
    classes, groups = np.repeat([0, 1], 10), np.repeat([0, 1, 2, 3], [9, 1, 1, 9])
    assert sorted(groups[draw_by_class(classes, groups, np.array([2, 2]), seed)]) == [0, 1, 2, 3]
