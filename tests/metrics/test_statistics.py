import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from harness.metrics.statistics import evaluate, formula, value_of
from tests.metrics.making import outcomes


def cohens_d(score, side):
    a, b = score[side == 1], score[side == 0]
    return stats.ttest_ind(a, b).statistic * np.sqrt(1 / len(a) + 1 / len(b))


def gap(score, side):
    return score[side == 1].mean() - score[side == 0].mean()


REFERENCES = {
    "mean": (["score"], np.mean),
    "min": (["score"], np.min),
    "max": (["score"], np.max),
    "count": (["side"], np.sum),
    "gap": (["score", "side"], gap),
    "cohens_d": (["score", "side"], cohens_d),
    "auc": (["score", "side"], lambda score, side: metrics.roc_auc_score(side, score)),
    "overlap": (["score", "side"], lambda s, p: 1 - stats.ks_2samp(s[p == 1], s[p == 0]).statistic),
    "gap_ratio": (["score", "strong", "side"], lambda a, b, side: gap(a, side) / gap(b, side)),
    "auc_gain": (
        ["score", "strong", "side"],
        lambda a, b, side: metrics.roc_auc_score(side, a) - metrics.roc_auc_score(side, b),
    ),
    "spearman": (["score", "strong"], lambda a, b: stats.spearmanr(a, b).statistic),
    "r2": (["score", "strong"], lambda predicted, truth: metrics.r2_score(truth, predicted)),
    "nmi": (["guess", "label"], metrics.normalized_mutual_info_score),
    "ari": (["guess", "label"], metrics.adjusted_rand_score),
}


@pytest.mark.parametrize("name", REFERENCES)
@settings(max_examples=15)
@given(seed=st.integers(0, 10**6))
def test_a_weighted_statistic_is_the_reference_on_repeated_samples(name, seed):
    random = np.random.default_rng(seed)
    side = np.arange(40) % 2
    table = outcomes(
        side=side,
        score=(side + random.normal(size=40)).round(1),  # Rounded, so that there are ties.
        strong=(5 * side + random.normal(size=40)).round(1),
        guess=random.integers(4, size=40),
        label=random.integers(3, size=40),
    )
    columns, reference = REFERENCES[name]
    draws = np.vstack([np.ones(40), random.integers(4, size=40)])
    expected = [
        reference(*(np.repeat(table.columns[column], row.astype(int)) for column in columns))
        for row in draws
    ]
    assert evaluate(formula(name, *columns), table, draws) == pytest.approx(expected, abs=1e-9)


def test_balanced_rate_is_balanced_accuracy():
    truth, guess = np.array([0, 0, 0, 0, 1, 2, 2]), np.array([0, 0, 0, 1, 1, 0, 2])
    table = outcomes(hit=truth == guess, label=truth)
    expected = metrics.balanced_accuracy_score(truth, guess)
    assert value_of(formula("balanced_rate", "hit", "label"), table) == pytest.approx(expected)


def test_calibration_error_on_paper():
    # One bin holds confidence 0.9 and accuracy 0.5, another 0.3 and 0, and the last 1 and 1.
    table = outcomes(confidence=[0.9, 0.9, 0.3, 1], hit=[1, 0, 0, 1])
    found = value_of(formula("calibration_error", "confidence", "hit"), table)
    assert found == pytest.approx(0.5 * 0.4 + 0.25 * 0.3)


def test_what_the_samples_do_not_define_is_none_and_never_zero():
    table = outcomes(score=[0.1] * 6, side=[0, 1] * 3, none=[0] * 6, falling=[1, 0] * 3)
    assert value_of(formula("cohens_d", "score", "side"), table) is None
    assert value_of(formula("auc", "score", "none"), table) is None
    assert value_of(formula("rate", "side", weight="none"), table) is None
    assert value_of(formula("count", "side", weight="none"), table) is None
    assert value_of(formula("gap_ratio", "side", "falling", "side"), table) is None
    assert value_of(formula("auc", "score", "side"), table) == 0.5
