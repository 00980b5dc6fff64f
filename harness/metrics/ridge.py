"""Ridge regression, on held-out samples."""

import math
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge, RidgeCV

from harness.metrics.fitting import fit_each
from harness.metrics.splits import group_splits
from harness.records.base import Arrays, Floats, Integers, Vectors

_TUNING_SAMPLES = 2000
"""The best alpha is a ratio of noise to signal, which more samples do not change."""


def ridge(vectors: Vectors, target: Floats, groups: Integers, folds: int, seed: int) -> Arrays:
    """Held-out predictions, and the line fitted on every sample."""
    trains, tests = zip(*group_splits(groups, folds, seed), strict=True)
    whole, *fitted = fit_each(_fit, [np.arange(len(target)), *trains], vectors, target, groups)
    predicted = np.empty(len(target))
    for model, test in zip(fitted, tests, strict=True):
        predicted[test] = model.predict(vectors[test])
    return {"predicted": predicted, "direction": whole.coef_, "offset": np.array(whole.intercept_)}


def _fit(rows: Integers, vectors: Vectors, target: Floats, groups: Integers) -> Any:
    # Choosing alpha by leave-one-out would be fooled by copies, so it sees one of each group.
    single = rows[np.unique(groups[rows], return_index=True)[1]]
    tuning = single if len(single) >= len(rows) / 4 else rows
    tuning = tuning[:: math.ceil(len(tuning) / _TUNING_SAMPLES)]
    chooser = RidgeCV(np.logspace(-3, 3, 13), gcv_mode="svd")
    alpha = chooser.fit(vectors[tuning].astype(np.float64), target[tuning]).alpha_
    return Ridge(alpha, copy_X=False).fit(vectors[rows].astype(np.float64), target[rows])
