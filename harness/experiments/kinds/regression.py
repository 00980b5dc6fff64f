from dataclasses import replace

import numpy as np

from harness.errors import DataError
from harness.experiments.base import MOST_TO_FIT, Experiment, Seed
from harness.experiments.folds import Folds
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.numeric import NUMERIC, Target
from harness.experiments.sampling import groups_of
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
        target = Target.of(samples, self.target, self.log)
        groups = groups_of(samples)
        if (count := len(np.unique(groups))) < (needed := max(self.folds, 4)):
            raise DataError(
                f"{self.folds} folds need {needed} different images or groups, "
                f"and dataset {samples.name!r} has {count}"
            )
        lab.depends_on("the samples' order", samples.digests)

        scale = target.scaled(target.values)
        fitted = lab.fit("ridge:ridge", lab.images(), scale, groups, self.folds, self.seed)
        predicted = np.exp(fitted["predicted"]) if self.log else fitted["predicted"]
        found = target.measurement(
            f"On {len(samples):,} held-out images, ridge regression", predicted
        )
        direction, offset = fitted["direction"].tolist(), float(fitted["offset"])
        return replace(found, axis=Axis(direction=direction, offset=offset, log=self.log))
