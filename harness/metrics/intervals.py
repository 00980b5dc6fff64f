"""95% intervals over independent groups of samples."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from harness.metrics import weighted
from harness.metrics.statistics import STATISTICS, evaluate, value_of, weights_of
from harness.records.base import Floats, Integers
from harness.records.exhibits import Interval
from harness.records.outcomes import Outcomes
from harness.records.run import Formula, Metric

TAIL = 0.025
FEWEST_TO_RESAMPLE = 5
_DRAWS = range(50, 500)
_CELLS = 1_000_000
"""Draws times samples: the size of one step of the bootstrap, and a fifth of its budget."""


def group_codes(groups: Integers) -> Integers:
    return np.unique(groups, return_inverse=True)[1]


def bounded_mean(
    values: Floats, weights: Floats, groups: Integers, low: float, high: float
) -> Interval | None:
    """The interval of a mean of bounded values; for independent hits, exactly Clopper-Pearson's.

    Clopper-Pearson's lower end is a quantile of the Bayesian bootstrap of the sample plus one
    imagined miss, and its upper end the same with a hit. Here the units are groups, the values
    may be fractions, and each quantile is that of the beta distribution of equal mean and variance.
    """
    counted = weights > 0
    codes = group_codes(groups[counted])
    sizes = np.bincount(codes, weights[counted])
    if len(sizes) < 2:
        return None
    means = np.bincount(codes, (weights * (values - low))[counted]) / sizes / (high - low)
    shares = np.append(sizes, sizes @ sizes / sizes.sum())
    shares /= shares.sum()

    def end(imagined: float, quantile: float) -> float:
        units = np.append(means, imagined)
        centre = float(shares @ units)
        variance = float(shares**2 @ (units - centre) ** 2) * len(units) / (len(units) + 1)
        if variance < 1e-24:
            return imagined
        size = centre * (1 - centre) / variance - 1
        return float(special.betaincinv(centre * size, (1 - centre) * size, quantile))

    return low + (high - low) * end(0, TAIL), low + (high - low) * end(1, 1 - TAIL)


@dataclass(frozen=True)
class Spread:
    """A standard error, with the degrees of freedom of Student's t."""

    error: float
    freedom: float

    def around(self, value: float) -> Interval:
        reach = self.error * float(special.stdtrit(self.freedom, 1 - TAIL))
        return value - reach, value + reach

    def p_value(self, value: float) -> float:
        """Two-sided, against a true value of 0."""
        if self.error == 0:
            return float(value == 0)
        return float(2 * special.stdtr(self.freedom, -abs(value) / self.error))


def mean_spread(values: Floats) -> Spread:
    return Spread(float(values.std(ddof=1) / np.sqrt(len(values))), len(values) - 1)


def bootstrap(
    statistic: Callable[[Floats], Floats], groups: Integers, weights: Floats
) -> Spread | None:
    """The spread of a statistic when whole groups are drawn again, with replacement."""
    codes = group_codes(groups)
    sizes = np.bincount(codes, weights)
    count = np.count_nonzero(sizes)
    if count < FEWEST_TO_RESAMPLE:
        return None
    draws = int(np.clip(5 * _CELLS // len(codes), _DRAWS.start, _DRAWS.stop))
    step = max(1, _CELLS // len(codes))
    random, values = np.random.default_rng(0), []
    for start in range(0, draws, step):
        picks = random.integers(len(sizes), size=(min(step, draws - start), len(sizes)))
        picks += len(sizes) * np.arange(len(picks))[:, None]
        counts = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
        with np.errstate(invalid="ignore"):  # A draw may leave the statistic undefined.
            values.append(statistic(counts.astype(np.float64).take(codes, axis=1)))
    defined = (drawn := np.concatenate(values))[np.isfinite(drawn)]
    if len(defined) < (1 - 2 * TAIL) * draws:
        return None
    error = float(defined.std(ddof=1) * np.sqrt(count / (count - 1)))
    # A few large groups carry less information than their number suggests (Kish).
    effective = sizes.sum() ** 2 / (sizes @ sizes)
    return Spread(error, max(1.0, min(effective, draws) - 1))


def auc_interval(value: float, positives: float, negatives: float) -> Interval:
    """Newcombe's score interval, which keeps its width at an AUC of 1."""
    truth = np.linspace(0, 1, 20_001)
    others = (positives + negatives) / 2 - 1
    shape = (1 - truth) / (2 - truth) + truth / (1 + truth)
    variance = truth * (1 - truth) * (1 + others * shape) / (positives * negatives)
    plausible = truth[(truth - value) ** 2 <= special.ndtri(1 - TAIL) ** 2 * variance]
    return float(plausible.min(initial=value)), float(plausible.max(initial=value))


def sample_weights(formula: Formula, outcomes: Outcomes) -> Floats:
    """The weights under which a bounded statistic is the plain mean of its first column."""
    weights = weights_of(formula, outcomes)
    if formula.statistic == "balanced_rate":
        return np.asarray(weighted.balanced(weights[None], outcomes.columns[formula.columns[1]])[0])
    return weights


def interval_of(formula: Formula, outcomes: Outcomes, value: float) -> Interval | None:
    """None where there are too few groups, or they show no spread to estimate it from."""
    statistic, weights = STATISTICS[formula.statistic], sample_weights(formula, outcomes)
    if statistic.interval == "none":
        return None
    if statistic.interval == "bounded":
        values = outcomes.columns[formula.columns[0]]
        return bounded_mean(values, weights, outcomes.groups, statistic.low, statistic.high)
    spread = bootstrap(lambda draws: evaluate(formula, outcomes, draws), outcomes.groups, weights)
    if spread is None:
        return None
    low, high = spread.around(value)
    if statistic.interval == "auc":
        positives = float(weights @ outcomes.columns[formula.columns[1]])
        score_low, score_high = auc_interval(value, positives, weights.sum() - positives)
        low, high = min(low, score_low), max(high, score_high)
    return (max(low, statistic.low), min(high, statistic.high)) if high - low > 1e-12 else None


def estimate(outcomes: Outcomes, formulas: dict[str, Formula]) -> dict[str, Metric]:
    """Each metric that these samples define, with its interval."""
    return {
        name: Metric(value=value, interval=interval_of(formula, outcomes, value), formula=formula)
        for name, formula in formulas.items()
        if (value := value_of(formula, outcomes)) is not None
    }
