"""Running many independent fits."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from harness.records.base import Vectors
from harness.storage.machine import core_share

T = TypeVar("T")

SMALL = 2000
"""Fits on so few samples are over before another process has started."""
_COPIED_BYTES = 1024**3
"""Each process copies its samples, so there are only as many as hold this much between them."""


def fit_each(
    fit: Callable[..., T], tasks: Sequence[Any], vectors: Vectors, *more: Any, few: bool = False
) -> list[T]:
    """`fit(task, vectors, *more)` for each task. With `few`, each fits on a few of the vectors.

    A fit gains little from threads, as NumPy's and SciPy's pools spin against each other, and
    liblinear's random numbers are shared by them. So fits run side by side in processes.
    """
    small = few or len(vectors) <= SMALL
    jobs = 1 if small else max(1, min(core_share(), len(tasks), _COPIED_BYTES // vectors.nbytes))
    threads = 1 if small else core_share() // jobs
    return list(
        Parallel(jobs, "loky")(delayed(_lean)(threads, fit, t, vectors, *more) for t in tasks)
    )


def _lean(threads: int, fit: Callable[..., T], *arguments: Any) -> T:
    """Small fits spend their time on checks."""
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        threadpool_limits(threads),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        np.errstate(divide="ignore", invalid="ignore"),
    ):
        warnings.filterwarnings("ignore", "The number of unique classes")
        return fit(*arguments)
