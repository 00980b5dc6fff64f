import numpy as np

from harness.data.load import Datasets
from harness.experiments.lab import Lab


def test_a_fit_is_cached_under_every_input():
    calls = []

    def fit():
        calls.append(1)
        return {"call": np.array(len(calls))}

    lab = Lab(Datasets({}), "", None, "")
    inputs = [
        (np.zeros(4), 1),
        (np.zeros(4), 1),
        (np.ones(4), 1),
        (np.zeros(4), 2),
        (np.zeros((2, 2)), 1),
    ]
    assert [int(lab.remember(fit, *each)["call"]) for each in inputs] == [1, 1, 2, 3, 4]
