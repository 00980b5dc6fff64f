"""Which samples train and which are held out."""

import warnings

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold

from harness.errors import DataError
from harness.records.base import Integers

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


def group_splits(groups: Integers, folds: int, seed: int) -> Splits:
    return list(GroupKFold(folds, shuffle=True, random_state=seed).split(groups, groups=groups))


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
