"""Statistics of weighted samples.

Each takes weights of shape (draws, samples), then its columns, and gives one value for each draw.
A weight is how often a sample counts, so a whole bootstrap is one call; scikit-learn and SciPy,
against which these are tested, would take a call for each draw. An undefined value is NaN.
"""

import numpy as np

from harness.records.base import Floats, Integers

CALIBRATION_BINS = 15


def _levels(values: Floats) -> Integers:
    return np.unique(values, return_inverse=True)[1]


def _totals(weights: Floats, levels: Integers) -> Floats:
    """The weight at each level, for each draw."""
    draws, count = len(weights), int(levels.max()) + 1
    cells = levels + count * np.arange(draws)[:, None]
    return np.bincount(cells.ravel(), weights.ravel()).reshape(draws, count).astype(np.float64)


def mean(weights: Floats, values: Floats) -> Floats:
    return np.asarray((weights * values).sum(axis=1) / weights.sum(axis=1))


def total(weights: Floats, values: Floats) -> Floats:
    return weights @ values


def least(weights: Floats, values: Floats) -> Floats:
    return np.asarray(np.where(weights > 0, values, np.inf).min(axis=1))


def greatest(weights: Floats, values: Floats) -> Floats:
    return -least(weights, -values)


def balanced(weights: Floats, classes: Floats) -> Floats:
    """Weights under which every class counts the same."""
    levels = _levels(classes)
    return weights / np.maximum(_totals(weights, levels), 1e-300)[:, levels]


def balanced_mean(weights: Floats, values: Floats, classes: Floats) -> Floats:
    """The mean over classes of each class's mean."""
    return mean(balanced(weights, classes), values)


def _squares(weights: Floats, values: Floats) -> Floats:
    """The sum of squared distances from the mean; exactly 0 for a constant."""
    shifted = values - values[..., :1]
    return np.asarray((weights * (shifted - mean(weights, shifted)[:, None]) ** 2).sum(axis=1))


def gap(weights: Floats, scores: Floats, positive: Floats) -> Floats:
    """The positives' mean score less the negatives'."""
    shifted = scores - scores[0]
    return mean(weights * positive, shifted) - mean(weights * (1 - positive), shifted)


def cohens_d(weights: Floats, scores: Floats, positive: Floats) -> Floats:
    """gap / sqrt((SS+ + SS-) / (n - 2))."""
    squares = _squares(weights * positive, scores) + _squares(weights * (1 - positive), scores)
    return np.asarray(gap(weights, scores, positive) / np.sqrt(squares / (weights.sum(axis=1) - 2)))


def _class_shares(weights: Floats, scores: Floats, positive: Floats) -> tuple[Floats, Floats]:
    """The share of the positives, and of the negatives, at each score from the lowest up."""
    levels = _levels(scores)
    up, down = (_totals(weights * side, levels) for side in (positive, 1 - positive))
    return up / up.sum(axis=1, keepdims=True), down / down.sum(axis=1, keepdims=True)


def auc(weights: Floats, scores: Floats, positive: Floats) -> Floats:
    """P(a positive outscores a negative) + P(they tie) / 2."""
    up, down = _class_shares(weights, scores, positive)
    return np.asarray((up * (down.cumsum(axis=1) - down / 2)).sum(axis=1).round(12))


def overlap(weights: Floats, scores: Floats, positive: Floats) -> Floats:
    """1 - max |F+ - F-|, for the two distribution functions."""
    up, down = _class_shares(weights, scores, positive)
    return np.asarray((1 - np.abs((up - down).cumsum(axis=1)).max(axis=1)).round(12))


def gap_ratio(weights: Floats, scores: Floats, rival: Floats, positive: Floats) -> Floats:
    """One score's gap over another's, where the other's is positive."""
    below = gap(weights, rival, positive)
    return np.where(below > 0, gap(weights, scores, positive) / below, np.nan)


def auc_gain(weights: Floats, scores: Floats, rival: Floats, positive: Floats) -> Floats:
    return auc(weights, scores, positive) - auc(weights, rival, positive)


def spearman(weights: Floats, predicted: Floats, truth: Floats) -> Floats:
    """The correlation of the ranks, with ties at their mean rank."""

    def centred_ranks(values: Floats) -> Floats:
        levels = _levels(values)
        counts = _totals(weights, levels)
        ranks = counts.cumsum(axis=1) - counts / 2 - counts.sum(axis=1, keepdims=True) / 2
        return np.asarray(ranks[:, levels])

    a, b = centred_ranks(predicted), centred_ranks(truth)
    return np.asarray(mean(weights, a * b) / np.sqrt(mean(weights, a * a) * mean(weights, b * b)))


def r2(weights: Floats, predicted: Floats, truth: Floats) -> Floats:
    """1 - SS(residuals) / SS(truth)."""
    return 1 - total(weights, (truth - predicted) ** 2) / _squares(weights, truth)


def calibration_error(weights: Floats, confidence: Floats, hits: Floats) -> Floats:
    """The sum over equal bins of confidence of share * |accuracy - mean confidence|."""
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.int64)
    excess = _totals(weights * (confidence - hits), bins)
    return np.asarray(np.abs(excess).sum(axis=1) / weights.sum(axis=1))


def _contingency(weights: Floats, a: Floats, b: Floats) -> tuple[Floats, Floats, Floats]:
    """The counts of each level of `a`, of each level of `b`, and of each pair that occurs."""
    rows, columns = _levels(a), _levels(b)
    cells = _levels(rows * (columns.max() + 1) + columns)
    return _totals(weights, rows), _totals(weights, columns), _totals(weights, cells)


def nmi(weights: Floats, clusters: Floats, classes: Floats) -> Floats:
    """2 I(clusters; classes) / (H(clusters) + H(classes))."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    a, b, both = (
        -(p * np.log(np.maximum(p, 1e-300))).sum(axis=1)
        for p in _contingency(shares, clusters, classes)
    )
    return np.asarray(2 * (a + b - both) / (a + b))


def ari(weights: Floats, clusters: Floats, classes: Floats) -> Floats:
    """(pairs together in both - expected) / (their most - expected)."""
    a, b, both = ((n * (n - 1)).sum(axis=1) for n in _contingency(weights, clusters, classes))
    count = weights.sum(axis=1)
    expected = a * b / (count * (count - 1))
    return np.asarray((both - expected) / ((a + b) / 2 - expected))
