"""k-means on frozen vectors."""

import warnings

import numpy as np
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import silhouette_samples

from harness.errors import ModelError
from harness.metrics.pca import principal_components
from harness.records.base import Arrays, Integers, Vectors

EXACT_KMEANS_SAMPLES = 20_000


def kmeans(vectors: Vectors, clusters: int, seed: int, examined: Integers) -> Arrays:
    """Each sample's cluster; and for the `examined` rows, their silhouette and place on a map."""
    solver = KMeans if len(vectors) <= EXACT_KMEANS_SAMPLES else MiniBatchKMeans
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = solver(clusters, n_init=10, random_state=seed).fit(vectors)
    if len(np.unique(model.labels_[examined])) < 2:
        raise ModelError("every image falls in one cluster: the vectors do not differ")
    sample = vectors[examined]
    return {
        "cluster": model.labels_,
        "centres": model.cluster_centers_,
        "silhouette": silhouette_samples(sample, model.labels_[examined], metric="cosine"),
        "map": principal_components(sample, sample, 2),
    }
