"""Classifiers and regressions fitted on frozen vectors, and judged on held-out samples.

Each public function returns named arrays, so that its result can be cached.
"""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.multiclass import OneVsOneClassifier
from sklearn.svm import SVC, LinearSVC
from threadpoolctl import threadpool_limits

from harness.errors import DataError
from harness.metrics.centroid import CentroidClassifier
from harness.metrics.ranking import nearest
from harness.metrics.splits import Splits, class_splits, draw_by_class, evened, group_splits
from harness.records.base import Floats, Integers, Vectors

Arrays = dict[str, NDArray[Any]]

EXACT_SVM_SAMPLES = 2000
_STRENGTHS = (1.0, 10.0, 100.0, 1000.0)
"""Logistic regression's C. Unit vectors are short, so it is large."""
_TUNING_SAMPLES = 5000
_RIDGE_TUNING_SAMPLES = 2000
"""The best alpha is a ratio of noise to signal, which more samples do not change."""


@contextmanager
def _many_fits(samples: int) -> Iterator[None]:
    """Small fits spend their time on checks and on waking threads."""
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        threadpool_limits(1 if samples <= EXACT_SVM_SAMPLES else None),
        warnings.catch_warnings(),
        np.errstate(divide="ignore", invalid="ignore"),
    ):
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        yield


def principal_components(fitted_on: Vectors, applied_to: Vectors, dims: int) -> Floats:
    """Exact PCA, not whitened."""
    if len(fitted_on) <= dims:
        raise DataError(f"{len(fitted_on)} training samples cannot carry {dims} dimensions")
    if len(fitted_on) < fitted_on.shape[1]:
        # Within the span of the samples the problem is the same, and far smaller.
        basis = np.linalg.qr(fitted_on.T.astype(np.float64))[0]
        fitted_on, applied_to = fitted_on @ basis, applied_to @ basis
    pca = PCA(dims, svd_solver="covariance_eigh").fit(fitted_on.astype(np.float64, copy=False))
    return np.asarray(pca.transform(applied_to))


def _centroid(features: NDArray[Any], classes: Integers, train: Integers, test: Integers) -> Any:
    return CentroidClassifier().fit(features[train], classes[train]).predict(features[test])


def _svm(features: NDArray[Any], classes: Integers, train: Integers, test: Integers) -> Any:
    seen, unseen = features[train].astype(np.float64), features[test]
    if len(train) <= EXACT_SVM_SAMPLES:
        # The linear kernel, but as one matrix product rather than libsvm's dot for each pair.
        svm = SVC(kernel="precomputed", C=1).fit(seen @ seen.T, classes[train])
        return svm.predict(unseen @ seen.T)
    # liblinear penalises the intercept; centring leaves it little to penalise.
    centre = seen.mean(axis=0)
    seen -= centre
    solver = OneVsOneClassifier(LinearSVC(loss="hinge", C=1, tol=1e-2, random_state=0))
    return solver.fit(seen, classes[train]).predict(unseen - centre)


def folds_of(classes: Integers, groups: Integers, split: str, folds: int, seed: int) -> Arrays:
    """The fold that holds out each sample."""
    fold = np.empty(len(classes), dtype=np.int64)
    for index, (_, test) in enumerate(class_splits(classes, groups, split, folds, seed)):
        fold[test] = index
    return {"fold": fold}


def _splits(fold: Integers) -> Splits:
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]


def sweep(
    vectors: Vectors, classes: Integers, fold: Integers, dims: list[int], pca_fit: str
) -> Arrays:
    """Whether each held-out sample is classified rightly, by each probe at each dimension."""
    probes = {"centroid": _centroid, "svm": _svm}
    hits = {f"{name}@{d}": np.zeros(len(classes)) for name in probes for d in dims}
    with _many_fits(len(classes)):
        shared = principal_components(vectors, vectors, max(dims)) if pca_fit == "all" else None
        for train, test in _splits(fold):
            features = shared
            if features is None:
                features = principal_components(vectors[train], vectors, max(dims))
            for name, probe in probes.items():
                for d in dims:
                    predicted = probe(features[:, :d], classes, train, test)
                    hits[f"{name}@{d}"][test] = predicted == classes[test]
    return hits


def _subset(classes: Integers, groups: Integers, size: int, split: str, repeat: int) -> Integers:
    if split == "grouped":
        counts = np.maximum(2, np.rint(np.bincount(classes) * size / len(classes)).astype(int))
        return draw_by_class(classes, groups, counts, repeat)
    rows = np.random.RandomState(repeat).permutation(len(classes))[:size]
    drawn = np.bincount(classes[rows])
    if np.count_nonzero(drawn) < 2 or (drawn == 1).any():
        raise DataError(
            f"repeat {repeat} drew {size} samples, too few of one class to cross-validate; "
            "raise the smallest fraction, or use the default split, which draws class by class"
        )
    return rows


def learning_point(
    vectors: Vectors,
    classes: Integers,
    groups: Integers,
    size: int,
    repeats: int,
    pca_dim: int,
    split: str,
    pca_fit: str,
) -> Arrays:
    """How often each sample was held out of a subset of this size, and each probe's hits on it."""
    trials, centroid, svm = np.zeros((3, len(classes)))
    pca_dim = min(pca_dim, vectors.shape[1], len(vectors) - 1)
    with _many_fits(size):
        shared = principal_components(vectors, vectors, pca_dim) if pca_fit == "all" else None
        for repeat in range(repeats):
            rows = _subset(classes, groups, size, split, repeat)
            subset, truth = vectors[rows], classes[rows]
            folds = min(5, np.unique(truth, return_counts=True)[1].min())
            if split == "grouped":
                folds = min(folds, len(np.unique(groups[rows])))
            for train, test in class_splits(truth, groups[rows], split, int(folds), repeat):
                if split == "grouped":
                    train = evened(train, truth)
                dims = min(pca_dim, len(train) - 1)
                if shared is None:
                    features = principal_components(subset[train], subset, dims)
                else:
                    features = shared[rows, :dims]
                trials[rows[test]] += 1
                centroid[rows[test]] += _centroid(features, truth, train, test) == truth[test]
                svm[rows[test]] += _svm(subset, truth, train, test) == truth[test]
    return {"trials": trials, "centroid": centroid, "svm": svm}


def _strength(vectors: Vectors, classes: Integers, groups: Integers, seed: int) -> float:
    """The C with the least log loss on inner folds of the training samples."""
    rows = np.random.RandomState(seed).permutation(len(classes))[:_TUNING_SAMPLES]
    vectors, classes, groups = vectors[rows], classes[rows], groups[rows]
    try:
        splits = class_splits(classes, groups, "grouped", min(3, np.bincount(classes).max()), seed)
    except (DataError, ValueError):  # One shot, or one group, leaves nothing to hold out.
        return _STRENGTHS[2]
    losses = np.zeros(len(_STRENGTHS))
    for train, test in splits[: 3 if len(rows) <= EXACT_SVM_SAMPLES else 1]:
        model = LogisticRegression(warm_start=True, max_iter=200)
        for place, strength in enumerate(_STRENGTHS):
            model.set_params(C=strength).fit(vectors[train], classes[train])
            truth = classes[test, None] == model.classes_
            losses[place] -= np.log(model.predict_proba(vectors[test])[truth] + 1e-12).sum()
    return _STRENGTHS[losses.argmin()]


def linear_probe(
    seen: Vectors,
    classes: Integers,
    groups: Integers,
    unseen: Vectors,
    shots: int | None,
    neighbours: int,
    seed: int,
) -> Arrays:
    """The classes of `unseen` by logistic regression, and by a vote of the nearest neighbours."""
    if shots:
        rows = draw_by_class(classes, groups, np.full(classes.max() + 1, shots), seed)
        seen, classes, groups = seen[rows], classes[rows], groups[rows]
    with _many_fits(len(seen)):
        centre = seen.mean(axis=0)  # Centred, the same model is found in fewer steps.
        strength = _strength(seen - centre, classes, groups, seed)
        model = LogisticRegression(C=strength, max_iter=500).fit(seen - centre, classes)
        logistic = model.predict(unseen - centre)
    voters = classes[nearest(unseen, seen, min(neighbours, shots or len(seen), len(seen)))[0]]
    knn = np.array([np.bincount(votes).argmax() for votes in voters])
    return {"logistic": logistic, "knn": knn, "strength": np.array(strength)}


def ridge(vectors: Vectors, target: Floats, groups: Integers, folds: int, seed: int) -> Arrays:
    """Held-out predictions, and the line fitted on every sample."""

    def fit(rows: Integers) -> Any:
        # Choosing alpha by leave-one-out would be fooled by copies, so it sees one of each group.
        single = rows[np.unique(groups[rows], return_index=True)[1]]
        tuning = single if len(single) >= len(rows) / 4 else rows
        tuning = tuning[:: math.ceil(len(tuning) / _RIDGE_TUNING_SAMPLES)]
        alphas = np.logspace(-3, 3, 13)
        alpha = RidgeCV(alphas).fit(vectors[tuning].astype(np.float64), target[tuning]).alpha_
        return Ridge(alpha).fit(vectors[rows].astype(np.float64), target[rows])

    predicted = np.empty(len(target))
    with _many_fits(len(target)):
        for train, test in group_splits(groups, folds, seed):
            predicted[test] = fit(train).predict(vectors[test])
        whole = fit(np.arange(len(target)))
    return {"predicted": predicted, "direction": whole.coef_, "offset": np.array(whole.intercept_)}
