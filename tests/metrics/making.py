import numpy as np

from harness.records.outcomes import Outcomes


def outcomes(groups=None, **columns):
    count = len(next(iter(columns.values())))
    blank = [""] * count
    groups = np.arange(count) if groups is None else np.asarray(groups)
    return Outcomes(
        np.arange(count, dtype=np.uint64), blank, blank, blank, groups, {}
    ).with_columns(**columns)
