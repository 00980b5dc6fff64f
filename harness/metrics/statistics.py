"""The statistics that a `Formula` may name. Stored runs and baselines hold these names."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from harness.metrics import weighted
from harness.records.base import Floats
from harness.records.outcomes import Outcomes
from harness.records.run import Formula


@dataclass(frozen=True)
class Statistic:
    compute: Callable[..., Floats]
    interval: Literal["bounded", "bootstrap", "auc", "none"] = "bootstrap"
    """`bounded` is for a mean of values that lie within `low` and `high`."""
    low: float = -np.inf
    high: float = np.inf


STATISTICS = {
    "rate": Statistic(weighted.mean, "bounded", 0, 1),
    "balanced_rate": Statistic(weighted.balanced_mean, "bounded", 0, 1),
    "rate_difference": Statistic(weighted.mean, "bounded", -1, 1),
    "mean": Statistic(weighted.mean),
    "mean_cosine": Statistic(weighted.mean, low=-1, high=1),
    "mean_rank": Statistic(weighted.mean, low=1),
    "mean_loss": Statistic(weighted.mean, low=0),
    "min": Statistic(weighted.least, "none"),
    "max": Statistic(weighted.greatest, "none"),
    "count": Statistic(weighted.total, "none"),
    "gap": Statistic(weighted.gap),
    "gap_ratio": Statistic(weighted.gap_ratio),
    "cohens_d": Statistic(weighted.cohens_d),
    "overlap": Statistic(weighted.overlap, low=0, high=1),
    "auc": Statistic(weighted.auc, "auc", 0, 1),
    "auc_gain": Statistic(weighted.auc_gain, low=-1, high=1),
    "spearman": Statistic(weighted.spearman, low=-1, high=1),
    "r2": Statistic(weighted.r2, high=1),
    "calibration_error": Statistic(weighted.calibration_error, low=0, high=1),
    "nmi": Statistic(weighted.nmi, low=0, high=1),
    "ari": Statistic(weighted.ari, low=-1, high=1),
}


def formula(statistic: str, *columns: str, weight: str | None = None) -> Formula:
    return Formula(statistic=statistic, columns=columns, weight=weight)


def weights_of(formula: Formula, outcomes: Outcomes) -> Floats:
    return outcomes.columns[formula.weight] if formula.weight else np.ones(len(outcomes))


def evaluate(formula: Formula, outcomes: Outcomes, draws: Floats) -> Floats:
    """The statistic for each row of `draws`, which says how often each sample was drawn."""
    columns = [outcomes.columns[name] for name in formula.columns]
    with np.errstate(divide="ignore", invalid="ignore"):
        return STATISTICS[formula.statistic].compute(
            draws * weights_of(formula, outcomes), *columns
        )


def value_of(formula: Formula, outcomes: Outcomes) -> float | None:
    """None where these samples do not define it."""
    if not weights_of(formula, outcomes).any():
        return None
    value = float(evaluate(formula, outcomes, np.ones((1, len(outcomes))))[0])
    statistic = STATISTICS[formula.statistic]
    return min(max(value, statistic.low), statistic.high) if np.isfinite(value) else None
