import numpy as np
import pytest
from scipy import stats

from harness.metrics.paired import holm, mean_difference, paired_change, sample_moves
from harness.metrics.statistics import formula
from tests.metrics.making import outcomes


def change(statistic, before, after, groups=None, **shared):
    made = formula(statistic, "value", *shared)
    return paired_change(*((made, outcomes(groups, value=v, **shared)) for v in (before, after)))


def test_hits_get_mcnemars_exact_test():
    before = [1] * 9 + [0] * 2 + [1] * 19
    found = change("rate", before, [0] * 9 + [1] * 21)
    assert found.test == "McNemar's test"
    assert found.p_value == pytest.approx(stats.binomtest(2, 11).pvalue)
    assert (found.before, found.delta) == pytest.approx((28 / 30, -7 / 30))
    assert found.interval[0] < found.delta < found.interval[1]


def test_one_group_that_flips_is_one_piece_of_evidence():
    before, after = np.ones(100), np.arange(100) >= 10
    assert change("rate", before, after).p_value < 0.01
    grouped = change("rate", before, after, groups=np.arange(100) // 10)
    assert grouped.test == "paired bootstrap"
    assert grouped.p_value > 0.2


def test_no_change_is_no_evidence():
    values = np.random.default_rng(0).random(30)
    assert change("mean", values, values).p_value == 1
    assert change("rate", values > 0.5, values > 0.5).p_value == 1


@pytest.mark.parametrize("count", [30, 300])
@pytest.mark.parametrize("design", ["hits", "grouped hits", "mean", "auc"])
def test_paired_tests_hold_their_level(count, design):
    random, side = np.random.default_rng(4), np.arange(count) % 2
    trials = 400 if count == 30 or design == "hits" else 100
    groups = np.arange(count) // 3 if design == "grouped hits" else np.arange(count)
    alarms = 0
    for _ in range(trials):
        own = random.normal(size=(2, count))[:, groups]
        before, after = side + random.normal(size=count) + 0.5 * own
        if design == "mean":
            found = change("mean", before, after)
        elif design == "auc":
            found = change("auc", before, after, side=side)
        else:
            found = change("rate", before > 0, after > 0, groups)
        alarms += found.p_value < 0.05
    assert stats.binomtest(alarms, trials, 0.05, alternative="greater").pvalue > 0.05


def test_a_small_steady_fall_is_found():
    before = np.random.default_rng(0).normal(size=50)
    found = change("mean", before, before - 0.05 + np.random.default_rng(1).normal(0, 0.02, 50))
    assert found.p_value < 1e-6
    assert found.interval[1] < 0


def test_holm_on_paper():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_independent_means_get_welchs_test():
    a, b = np.array([1.0, 1.2, 0.9, 1.1]), np.array([1.5, 1.1, 1.9, 1.4, 1.8])
    difference, spread = mean_difference(a, b)
    assert spread.p_value(difference) == pytest.approx(
        stats.ttest_ind(a, b, equal_var=False).pvalue
    )


def test_a_negative_that_scores_higher_counts_as_a_loss():
    made, side = formula("auc", "score", "side"), [0, 0, 1, 1]
    moves = sample_moves(
        (made, outcomes(score=[0, 0, 1, 1], side=side)),
        (made, outcomes(score=[2, 0, 1, 1], side=side)),
    )
    assert moves.argmin() == 0
