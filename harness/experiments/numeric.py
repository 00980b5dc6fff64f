"""Scores against a numeric column: shared by the kinds that predict a number."""

import numpy as np

from harness.data.samples import Samples
from harness.errors import DataError, ModelError
from harness.experiments.base import NOT_NEGATIVE, Declared
from harness.experiments.showing import MOST_POINTS, side_of
from harness.metrics.statistics import formula
from harness.records.base import Floats
from harness.records.exhibits import Scatter, Series
from harness.records.outcomes import Outcomes, lowest
from harness.records.run import Metric
from harness.records.wording import with_interval

NUMERIC = {
    "spearman": Declared("The rank correlation with the target", span=(-1, 1)),
    "r2": Declared(
        "The share of the variance explained, on the scale that was fitted",
        span=(-np.inf, 1),
        tolerance=0.02,
    ),
    "mae": Declared(
        "The mean absolute error, in the target's units", "lower", NOT_NEGATIVE, 0, 0.03
    ),
}
NUMERIC_FORMULAS = {
    "spearman": formula("spearman", "predicted", "target"),
    "r2": formula("r2", "fitted", "fitted target"),
    "mae": formula("mean_loss", "error"),
}


def numeric_target(samples: Samples, column: str, log: bool) -> tuple[Floats, list[str]]:
    """A column to predict, and its values as right answers."""
    target = samples.numbers(column)
    first: dict[str, float] = {}
    for id, value in zip(samples.ids, target.tolist(), strict=True):
        if first.setdefault(id, value) != value:
            raise DataError(
                f"{id} is listed twice, with a {column} of {first[id]:g} and of {value:g}"
            )
    if np.ptp(target) == 0:
        raise DataError(f"every {column} in dataset {samples.name!r} is {target[0]:g}")
    if log and target.min() <= 0:
        raise DataError(
            f"a log scale needs positive values, and the {column} of "
            f"{samples.ids[target.argmin()]} is {target.min():g}"
        )
    return target, [f"{value:,.10g}" for value in target.tolist()]


def numeric_columns(predicted: Floats, target: Floats, log: bool) -> dict[str, Floats]:
    if np.ptp(predicted) == 0:
        raise ModelError(f"every image gets one score, {predicted[0]:g}")
    return {
        "predicted": predicted,
        "target": target,
        "fitted": np.log(predicted) if log else predicted,
        "fitted target": np.log(target) if log else target,
        "error": np.abs(predicted - target),
    }


def ranking_sentence(subject: str, column: str, metrics: dict[str, Metric]) -> str:
    spearman = metrics["spearman"]
    # With no signal, pooled folds correlate negatively, so a negative value claims nothing.
    claim = "follows" if side_of(spearman) > 0 else "cannot be said to follow"
    return f"{subject} {claim} {column}, with a Spearman correlation of {with_interval(spearman)}."


def against_target(outcomes: Outcomes, column: str, in_units: bool, log: bool) -> Scatter:
    rows = lowest(outcomes.keys, MOST_POINTS)
    x, y = (outcomes.columns[name][rows].tolist() for name in ("target", "predicted"))
    return Scatter(
        title=f"{'Predicted' if in_units else 'Score'} against true {column}",
        x_axis=f"True {column}",
        y_axis=f"Predicted {column}" if in_units else "Score",
        series=[Series(name="images", x=x, y=[float(f"{value:.5g}") for value in y])],
        diagonal=in_units,
        log=log,
    )
