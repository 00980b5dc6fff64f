"""Scores against a numeric column: shared by the kinds that predict a number."""

from dataclasses import dataclass

import numpy as np

from harness.data.samples import Samples
from harness.errors import DataError, ModelError
from harness.experiments.base import NOT_NEGATIVE, Declared
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import outcomes_of
from harness.experiments.showing import MOST_POINTS, both_ends, side_of
from harness.metrics.intervals import estimate
from harness.metrics.statistics import formula
from harness.records.base import Floats
from harness.records.exhibits import Scatter, Series
from harness.records.outcomes import lowest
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


@dataclass(frozen=True)
class Target:
    """A column to predict."""

    samples: Samples
    column: str
    log: bool
    values: Floats

    @classmethod
    def of(cls, samples: Samples, column: str, log: bool = False) -> "Target":
        values = samples.numbers(column)
        first: dict[str, float] = {}
        for id, value in zip(samples.ids, values.tolist(), strict=True):
            if first.setdefault(id, value) != value:
                raise DataError(
                    f"{id} is listed twice: {column} is {first[id]:,.10g} and {value:,.10g}"
                )
        if np.ptp(values) == 0:
            raise DataError(f"every {column} in dataset {samples.name!r} is {values[0]:g}")
        if log and values.min() <= 0:
            raise DataError(
                f"a log scale needs positive values, and the {column} of "
                f"{samples.ids[values.argmin()]} is {values.min():g}"
            )
        return cls(samples, column, log, values)

    def scaled(self, values: Floats) -> Floats:
        return np.log(values) if self.log else values

    def measurement(self, subject: str, predicted: Floats, in_units: bool = True) -> Measurement:
        if np.ptp(predicted) == 0:
            raise ModelError(f"every image gets one score, {predicted[0]:g}")
        columns = {
            "predicted": predicted,
            "target": self.values,
            "fitted": self.scaled(predicted),
            "fitted target": self.scaled(self.values),
            "error": np.abs(predicted - self.values),
        }
        formulas = {"spearman": formula("spearman", "predicted", "target")}
        if in_units:
            formulas["r2"] = formula("r2", "fitted", "fitted target")
            formulas["mae"] = formula("mean_loss", "error")
        truths = [f"{value:,.10g}" for value in self.values.tolist()]
        outcomes = outcomes_of(self.samples, columns, truths)
        metrics, rows = estimate(outcomes, formulas), lowest(outcomes.keys, MOST_POINTS)
        # With no signal, pooled folds correlate negatively, so a negative value claims nothing.
        claim = "follows" if side_of(metrics["spearman"]) > 0 else "cannot be said to follow"
        summary = (
            f"{subject} {claim} {self.column}, with a Spearman correlation of "
            f"{with_interval(metrics['spearman'])}."
        )
        y = [float(f"{value:.5g}") for value in predicted[rows]]
        scatter = Scatter(
            title=f"{'Predicted' if in_units else 'Score'} against true {self.column}",
            x_axis=f"True {self.column}",
            y_axis=f"Predicted {self.column}" if in_units else "Score",
            series=[Series(name="images", x=self.values[rows].tolist(), y=y)],
            diagonal=in_units,
            log=self.log,
        )
        ends = both_ends(self.samples, predicted, truths, self.column)
        return Measurement(outcomes, metrics, "spearman", summary, [scatter, ends])
