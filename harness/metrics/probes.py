"""The nearest centroid against a linear SVM, on held-out samples."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.multiclass import OneVsOneClassifier
from sklearn.svm import SVC, LinearSVC

from harness.errors import DataError
from harness.metrics.centroid import CentroidClassifier
from harness.metrics.fitting import fit_each
from harness.metrics.pca import principal_components
from harness.metrics.splits import class_splits, draw_by_class, evened
from harness.records.base import Arrays, Flags, Floats, Integers, Vectors

EXACT_SVM_SAMPLES = 2000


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


def sweep(
    vectors: Vectors, classes: Integers, fold: Integers, dims: list[int], pca_fit: str
) -> Arrays:
    """Whether each held-out sample is classified rightly, by each probe at each dimension."""
    shared = principal_components(vectors, vectors, max(dims)) if pca_fit == "all" else None
    held_out = [fold == k for k in np.unique(fold)]
    found = fit_each(_sweep_fold, held_out, vectors, classes, dims, shared)
    return {name: np.sum([hits[name] for hits in found], axis=0) for name in found[0]}


def _sweep_fold(
    held_out: Flags, vectors: Vectors, classes: Integers, dims: list[int], features: Floats | None
) -> Arrays:
    train, test = np.flatnonzero(~held_out), np.flatnonzero(held_out)
    if features is None:
        features = principal_components(vectors[train], vectors, max(dims))
    hits = {}
    for name, probe in {"centroid": _centroid, "svm": _svm}.items():
        for d in dims:
            hits[f"{name}@{d}"] = right = np.zeros(len(classes))
            right[test] = probe(features[:, :d], classes, train, test) == classes[test]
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


def learning_curve(
    vectors: Vectors,
    classes: Integers,
    groups: Integers,
    sizes: list[int],
    repeats: int,
    pca_dim: int,
    split: str,
    pca_fit: str,
) -> Arrays:
    """By size of subset: how often each sample was held out, and each probe's hits on it."""
    pca_dim = min(pca_dim, vectors.shape[1], len(vectors) - 1)
    shared = principal_components(vectors, vectors, pca_dim) if pca_fit == "all" else None
    subsets = [
        (_subset(classes, groups, size, split, repeat), repeat)
        for size in sizes
        for repeat in range(repeats)
    ]
    found = fit_each(_cross_validate, subsets, vectors, classes, groups, pca_dim, split, shared)
    totals = np.zeros((3, len(sizes), len(classes)))
    for place, ((rows, _), counts) in enumerate(zip(subsets, found, strict=True)):
        totals[:, place // repeats, rows] += counts
    return dict(zip(("trials", "centroid", "svm"), totals, strict=True))


def _cross_validate(
    drawn: tuple[Integers, int],
    vectors: Vectors,
    classes: Integers,
    groups: Integers,
    pca_dim: int,
    split: str,
    shared: Floats | None,
) -> Flags:
    rows, seed = drawn
    subset, truth = vectors[rows], classes[rows]
    trials, centroid, svm = counts = np.zeros((3, len(rows)), dtype=bool)
    folds = min(5, np.unique(truth, return_counts=True)[1].min())
    if split == "grouped":
        folds = min(folds, len(np.unique(groups[rows])))
    for train, test in class_splits(truth, groups[rows], split, int(folds), seed):
        if split == "grouped":
            train = evened(train, truth)
        dims = min(pca_dim, len(train) - 1)
        if shared is None:
            features = principal_components(subset[train], subset, dims)
        else:
            features = shared[rows, :dims]
        trials[test] = True
        centroid[test] = _centroid(features, truth, train, test) == truth[test]
        svm[test] = _svm(subset, truth, train, test) == truth[test]
    return counts
