"""Logistic regression and a vote of the nearest neighbours, on held-out samples."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from harness.errors import DataError
from harness.metrics.fitting import SMALL, fit_each
from harness.metrics.ranking import nearest
from harness.metrics.splits import class_splits, draw_by_class
from harness.records.base import Arrays, Flags, Integers, Vectors

_STRENGTHS = (1.0, 10.0, 100.0, 1000.0)
"""Logistic regression's C. Unit vectors are short, so it is large."""
_TUNING_SAMPLES = 5000


def linear_probe(
    vectors: Vectors,
    classes: Integers,
    groups: Integers,
    training: Flags,
    unseen: Vectors | None,
    shots: int | None,
    neighbours: int,
    seed: int,
) -> Arrays:
    """Each row of `training` picks the samples of one fit. It predicts `unseen`, or the others."""
    shared = vectors, classes, groups, unseen, shots, neighbours, seed
    found = fit_each(_probe, list(training), *shared, few=bool(shots))
    predicted = np.concatenate(found, axis=1)
    if unseen is None:
        predicted = predicted[:, np.argsort(np.nonzero(~training)[1])]
    return {"logistic": predicted[0], "knn": predicted[1]}


def _probe(
    train: Flags,
    vectors: Vectors,
    classes: Integers,
    groups: Integers,
    unseen: Vectors | None,
    shots: int | None,
    neighbours: int,
    seed: int,
) -> Integers:
    rows = np.flatnonzero(train)
    if shots:
        counts = np.full(classes[rows].max() + 1, shots)
        rows = rows[draw_by_class(classes[rows], groups[rows], counts, seed)]
    seen, classes, groups = vectors[rows], classes[rows], groups[rows]
    unseen = vectors[~train] if unseen is None else unseen
    voters = classes[nearest(unseen, seen, min(neighbours, shots or len(seen), len(seen)))[0]]
    centre = seen.mean(axis=0)
    seen -= centre  # Centred, the same model is found in fewer steps.
    model = LogisticRegression(C=_strength(seen, classes, groups, seed), max_iter=500)
    logistic = model.fit(seen, classes).predict(unseen - centre)
    return np.array([logistic, [np.bincount(votes).argmax() for votes in voters]])


def _strength(vectors: Vectors, classes: Integers, groups: Integers, seed: int) -> float:
    """The C with the least log loss on inner folds of the training samples."""
    rows = np.random.RandomState(seed).permutation(len(classes))[:_TUNING_SAMPLES]
    vectors, classes, groups = vectors[rows], classes[rows], groups[rows]
    try:
        splits = class_splits(classes, groups, "grouped", min(3, np.bincount(classes).max()), seed)
    except (DataError, ValueError):  # One shot, or one group, leaves nothing to hold out.
        return _STRENGTHS[2]
    losses = np.zeros(len(_STRENGTHS))
    for train, test in splits[: 3 if len(rows) <= SMALL else 1]:
        model = LogisticRegression(warm_start=True, max_iter=200)
        for place, strength in enumerate(_STRENGTHS):
            model.set_params(C=strength).fit(vectors[train], classes[train])
            truth = classes[test, None] == model.classes_
            losses[place] -= np.log(model.predict_proba(vectors[test])[truth] + 1e-12).sum()
    return _STRENGTHS[losses.argmin()]
