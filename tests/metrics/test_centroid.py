import pytest
from sklearn.utils.estimator_checks import check_estimator

from harness.metrics.centroid import CentroidClassifier


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_centroid_classifier_is_a_scikit_learn_estimator():
    assert all(each["status"] != "failed" for each in check_estimator(CentroidClassifier()))
