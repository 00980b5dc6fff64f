"""Which samples train and which are held out."""

import warnings

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold

from harness.errors import DataError
from harness.records.base import Arrays, Integers

Splits = list[tuple[Integers, Integers]]


def class_splits(classes: Integers, groups: Integers, split: str, folds: int, seed: int) -> Splits:
    splitter = StratifiedGroupKFold if split == "grouped" else StratifiedKFold
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        made = splitter(folds, shuffle=True, random_state=seed).split(
            classes, classes, groups if split == "grouped" else None
        )
        splits = [(train, test) for train, test in made if len(test)]
    if any(len(np.unique(classes[train])) < 2 for train, _ in splits):
        raise DataError("a fold has only one class to train on: there are too few groups")
    return splits


def folds_of(classes: Integers, groups: Integers, split: str, folds: int, seed: int) -> Arrays:
    """The fold that holds out each sample."""
    fold = np.empty(len(classes), dtype=np.int64)
    for index, (_, test) in enumerate(class_splits(classes, groups, split, folds, seed)):
        fold[test] = index
    return {"fold": fold}


def group_splits(groups: Integers, folds: int, seed: int) -> Splits:
    return list(GroupKFold(folds, shuffle=True, random_state=seed).split(groups, groups=groups))


def evened(train: Integers, classes: Integers) -> Integers:
    """Less the odd sample that a class keeps where it does not divide evenly into folds.

    That class is short in the test fold, and on little data the SVM sides with the larger training
    class, so that it would score below chance.
    """
    sizes = np.bincount(classes)
    kept = np.bincount(classes[train], minlength=len(sizes))
    share = (kept[sizes > 0] / sizes[sizes > 0]).min()
    odd = np.flatnonzero((kept > np.rint(share * sizes)) & (kept > 1))
    return np.setdiff1d(train, [train[classes[train] == label][-1] for label in odd])


def draw_by_class(classes: Integers, groups: Integers, counts: Integers, seed: int) -> Integers:
    """Up to `counts[c]` rows of each class c, the first two from different groups if it has two."""
    order = np.random.RandomState(seed).permutation(len(classes))
    drawn = []
    for label, count in enumerate(counts):
        rows = order[classes[order] == label]
        others = np.flatnonzero(groups[rows] != groups[rows[:1]])
        if len(others):
            rows[[1, others[0]]] = rows[[others[0], 1]]
        drawn.append(rows[:count])
    return np.sort(np.concatenate(drawn))
