"""Principal components."""

import numpy as np
from scipy.linalg import eigh

from harness.errors import DataError
from harness.records.base import Floats, Vectors


def principal_components(fitted_on: Vectors, applied_to: Vectors, dims: int) -> Floats:
    """Exact PCA, not whitened. scikit-learn's exact solvers would find every component."""
    if len(fitted_on) <= dims:
        raise DataError(f"{len(fitted_on)} training samples cannot carry {dims} dimensions")
    mean = fitted_on.mean(axis=0, dtype=np.float64)
    centred = fitted_on - mean
    few = len(centred) < len(mean)  # Then the samples' products are the smaller problem.
    products = centred @ centred.T if few else centred.T @ centred
    largest = len(products) - dims, len(products) - 1
    components = eigh(products, subset_by_index=largest, check_finite=False)[1][:, ::-1]
    if few:
        components = np.linalg.qr(centred.T @ components)[0]
    return np.asarray(applied_to @ components - mean @ components)
