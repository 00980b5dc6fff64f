"""Principal components."""

import numpy as np
from sklearn.decomposition import PCA

from harness.errors import DataError
from harness.records.base import Floats, Vectors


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
