import numpy as np

from harness.experiments.base import ANY, Declared, Experiment
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import Labelled, outcomes_of
from harness.experiments.separation import (
    SEPARATION,
    SEPARATION_FORMULAS,
    PromptAxis,
    separation_exhibits,
    separation_sentence,
)
from harness.metrics.intervals import estimate
from harness.metrics.statistics import formula
from harness.records.axis import Axis, project
from harness.records.base import Text, Texts
from harness.records.wording import number


class PromptGap(Experiment):
    """Can prompts alone tell two classes apart? An image's score is its mean cosine to the
    positive prompts, less the mean to the others."""

    METRICS = SEPARATION | {
        "unit_gap": Declared(
            "The gap along the unit direction, on the scale of `centroid_gap`'s",
            "higher",
            ANY,
            0.002,
            0.05,
        )
    }

    positive: Text
    """The label, of the dataset's two, that should score higher."""
    prompts: dict[Text, Texts]
    """Prompts for each of the two labels."""

    def measure(self, lab: Lab) -> Measurement:
        samples = lab.samples
        labelled = Labelled.of(samples)
        positive, sides = labelled.sides(self.positive)
        direction = PromptAxis.between(labelled, self.positive, self.prompts).direction(lab)
        scores = project(lab.images(), direction)
        unit_scores = scores / np.linalg.norm(direction)
        outcomes = outcomes_of(
            samples,
            {"score": scores, "unit score": unit_scores, "positive": positive},
            labelled.labels,
        )
        unit_gap = {"unit_gap": formula("gap", "unit score", "positive")}
        metrics = estimate(outcomes, SEPARATION_FORMULAS | unit_gap)
        return Measurement(
            outcomes,
            metrics,
            "auc",
            separation_sentence("The prompts' axis", sides, metrics["auc"])
            + f"; the class means lie {number(abs(metrics['unit_gap'].value))} apart along its "
            "unit direction.",
            separation_exhibits(samples, scores, positive, sides, "Prompt score"),
            axis=Axis(labels=sides, direction=direction.tolist(), offset=0),
        )
