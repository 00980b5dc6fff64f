"""Comparing two measurements of the same samples."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from harness.metrics.intervals import (
    Spread,
    bootstrap,
    bounded_mean,
    mean_spread,
    sample_weights,
)
from harness.metrics.statistics import STATISTICS, evaluate, value_of
from harness.records.base import Floats
from harness.records.outcomes import Outcomes
from harness.records.run import Change, Formula

Side = tuple[Formula, Outcomes]


def mcnemar(lost: int, gained: int) -> float:
    """The exact two-sided p-value: are losses and gains equally likely?"""
    return min(1.0, 2 * float(special.bdtr(min(lost, gained), lost + gained, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted so that the chance of any false alarm among them is the stated one."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(scaled))
    return list(map(float, adjusted))


def welch(before: Spread, after: Spread) -> Spread:
    """The spread of a difference of independent estimates."""
    variance = before.error**2 + after.error**2
    parts = sum(side.error**4 / side.freedom for side in (before, after))
    return Spread(float(np.sqrt(variance)), variance**2 / parts if parts else 1)


def mean_difference(before: Floats, after: Floats) -> tuple[float, Spread]:
    return float(after.mean() - before.mean()), welch(mean_spread(before), mean_spread(after))


def paired_change(before: Side, after: Side) -> Change | None:
    """For outcomes that match row for row. None where either side is undefined on them."""
    old, new = value_of(*before), value_of(*after)
    if old is None or new is None:
        return None
    change = Change(before=old, delta=new - old)
    statistic, groups = STATISTICS[after[0].statistic], after[1].groups
    if statistic.interval == "none":
        return change

    weights = sample_weights(*after)
    if statistic.interval == "bounded" and np.allclose(weights, sample_weights(*before)):
        was, now = (outcomes.columns[formula.columns[0]] for formula, outcomes in (before, after))
        width = statistic.high - statistic.low
        change.interval = bounded_mean(now - was, weights, groups, -width, width)
        counted = weights > 0
        are_hits = np.isin([was[counted], now[counted]], (0, 1)).all()
        independent = len(np.unique(groups[counted])) == counted.sum()
        if are_hits and independent and np.ptp(weights[counted]) == 0:
            moves = (now - was)[counted]
            change.p_value = mcnemar(int((moves < 0).sum()), int((moves > 0).sum()))
            change.test = "McNemar's test"
            return change

    spread = bootstrap(
        lambda draws: evaluate(*after, draws) - evaluate(*before, draws), groups, weights
    )
    if spread is not None:
        if change.interval is None and spread.error > 1e-12:
            change.interval = spread.around(change.delta)
        change.p_value = spread.p_value(round(change.delta, 12))
        change.test = "paired bootstrap"
    return change


def sample_moves(before: Side, after: Side) -> Floats:
    """How far each sample moved, in the direction that raises the statistic."""
    formula, outcomes = after
    was, now = before[1].columns[before[0].columns[0]], outcomes.columns[formula.columns[0]]
    moves: Floats = (now - was) * (sample_weights(*after) > 0)
    if formula.statistic in {"gap", "gap_ratio", "cohens_d", "auc", "auc_gain", "overlap"}:
        side = 2 * outcomes.columns[formula.columns[-1]] - 1
        side *= -1 if formula.statistic == "overlap" else 1
        return np.asarray((moves - moves.mean()) * side)
    if formula.statistic in {"spearman", "r2"}:
        truth = outcomes.columns[formula.columns[1]]
        return np.asarray(np.abs(was - truth) - np.abs(now - truth))
    # Clusters are numbered at random, and calibration belongs to no one sample.
    return moves * (formula.statistic not in {"nmi", "ari", "calibration_error"})
