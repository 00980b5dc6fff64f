import numpy as np
import pytest
from scipy import stats

from harness.metrics.intervals import estimate
from harness.metrics.statistics import formula
from tests.metrics.making import outcomes


def interval(statistic, groups=None, weight=None, **columns):
    used = [name for name in columns if name != weight]
    made = formula(statistic, *used, weight=weight)
    return estimate(outcomes(groups, **columns), {"it": made})["it"].interval


def covered(truth, intervals):
    return np.mean([low <= truth <= high for low, high in intervals])


@pytest.mark.parametrize("count", [30, 300])
def test_a_rate_has_the_clopper_pearson_interval_which_covers_every_true_rate(count):
    found = np.array([interval("rate", hit=np.arange(count) < hits) for hits in range(count + 1)])
    for hits in range(0, count + 1, count // 30):
        assert found[hits] == pytest.approx(stats.binomtest(hits, count).proportion_ci(), abs=1e-8)
    random = np.random.default_rng(0)
    for truth in np.linspace(0.5, 0.95, 10):
        assert covered(truth, found[random.binomial(count, truth, 5000)]) >= 0.93


@pytest.mark.parametrize("count", [30, 300])
@pytest.mark.parametrize("truth", [0.5, 0.8, 0.95])
def test_rates_of_groups_classes_and_fractions_are_covered(count, truth):
    random, groups = np.random.default_rng(1), np.arange(count) // 3
    classes = np.arange(count) % 5 == 0

    def alike():
        return random.beta(2 * truth, 2 * (1 - truth), count)

    for draw in (
        lambda: interval("rate", groups, hit=random.random(count) < alike()[groups]),
        lambda: interval("rate", fraction=alike()),
        lambda: interval("balanced_rate", hit=random.random(count) < truth, label=classes),
    ):
        assert covered(truth, [draw() for _ in range(400)]) >= 0.93


@pytest.mark.parametrize(("count", "trials"), [(30, 300), (300, 100)])
@pytest.mark.parametrize("auc", [0.5, 0.8, 0.95])
def test_aucs_are_covered(count, trials, auc):
    random, side = np.random.default_rng(2), np.arange(count) % 2
    shift = np.sqrt(2) * stats.norm.ppf(auc)
    scores = shift * side + random.normal(size=(trials, count))
    assert covered(auc, [interval("auc", score=row, side=side) for row in scores]) >= 0.93


@pytest.mark.parametrize("statistic", ["gap", "cohens_d"])
def test_gaps_are_covered(statistic):
    random, side = np.random.default_rng(3), np.arange(30) % 2
    scores = side + random.normal(size=(600, 30))
    assert covered(1, [interval(statistic, score=row, side=side) for row in scores]) >= 0.93


def test_a_mean_has_nearly_students_interval():
    values = np.random.default_rng(0).normal(size=30)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert interval("mean", value=values) == pytest.approx(expected, abs=0.02)


def test_all_right_still_leaves_room_for_doubt():
    side = np.arange(30) % 2
    assert interval("rate", hit=np.ones(30))[0] < 0.9
    assert interval("auc", score=side, side=side)[0] < 0.95
    assert interval("rate_difference", difference=np.zeros(30))[1] > 0.05
    assert interval("mean_rank", rank=np.ones(30)) is None


def test_copies_and_repeats_add_no_samples():
    hits, values = np.arange(20) < 15, np.random.default_rng(0).normal(size=20)
    alone, groups = interval("rate", hit=hits), np.repeat(np.arange(20), 5)
    assert interval("rate", groups, hit=hits[groups]) == pytest.approx(alone)
    assert interval("rate", weight="trials", hit=hits, trials=[10] * 20) == pytest.approx(alone)
    assert interval("mean", groups, x=values[groups]) == pytest.approx(interval("mean", x=values))


def test_too_few_groups_give_no_interval():
    assert interval("rate", hit=[1]) is None
    assert interval("rate", [0, 0, 0], hit=[1, 0, 1]) is None
    assert interval("mean", value=[1, 2, 3]) is None
