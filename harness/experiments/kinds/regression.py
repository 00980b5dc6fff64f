import numpy as np

from harness.errors import DataError
from harness.experiments.base import MOST_TO_FIT, Experiment, Seed
from harness.experiments.folds import Folds
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.numeric import (
    NUMERIC,
    NUMERIC_FORMULAS,
    against_target,
    numeric_columns,
    numeric_target,
    ranking_sentence,
)
from harness.experiments.sampling import groups_of, outcomes_of
from harness.experiments.showing import both_ends
from harness.metrics.intervals import estimate
from harness.records.axis import Axis
from harness.records.base import Text


class Regression(Experiment):
    """A number from the image: ridge regression on held-out folds that keep groups and copies
    together. The regularisation is chosen within each training fold."""

    MOST_SAMPLES = MOST_TO_FIT
    METRICS = NUMERIC

    target: Text
    """The numeric column to predict."""
    log: bool = False
    """Fit the logarithm of the target, as suits a price."""
    folds: Folds = 5
    """How many folds."""
    seed: Seed = 42
    """Seeds the folds."""

    def measure(self, lab: Lab) -> Measurement:
        samples = lab.samples
        target, truths = numeric_target(samples, self.target, self.log)
        groups = groups_of(samples)
        if (count := len(np.unique(groups))) < (needed := max(self.folds, 4)):
            raise DataError(
                f"{self.folds} folds need {needed} different images or groups, "
                f"and dataset {samples.name!r} has {count}"
            )
        lab.depends_on("the samples' order", samples.digests)

        scale = np.log(target) if self.log else target
        fitted = lab.fit("ridge:ridge", lab.images(), scale, groups, self.folds, self.seed)
        predicted = np.exp(fitted["predicted"]) if self.log else fitted["predicted"]
        outcomes = outcomes_of(samples, numeric_columns(predicted, target, self.log), truths)
        metrics = estimate(outcomes, NUMERIC_FORMULAS)
        subject = f"On {len(samples):,} held-out images, ridge regression"
        return Measurement(
            outcomes,
            metrics,
            "spearman",
            ranking_sentence(subject, self.target, metrics),
            [
                against_target(outcomes, self.target, True, self.log),
                both_ends(samples, predicted, truths, self.target),
            ],
            axis=Axis(
                direction=fitted["direction"].tolist(), offset=float(fitted["offset"]), log=self.log
            ),
        )
