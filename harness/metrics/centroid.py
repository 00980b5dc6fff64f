"""The nearest class mean, as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data


class CentroidClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Predicts the class whose mean is nearest, by Euclidean distance.

    Unlike scikit-learn's `NearestCentroid` it needs no variance within a class, so it can be
    fitted on one sample of each.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, labels = validate_data(self, X, y)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        self.centroids_ = np.array(
            [features[labels == label].mean(axis=0, dtype=np.float64) for label in self.classes_]
        )
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        check_is_fitted(self)
        features = validate_data(self, X, reset=False)
        closeness = features @ self.centroids_.T - (self.centroids_**2).sum(axis=1) / 2
        return np.asarray(self.classes_[closeness.argmax(axis=1)])
