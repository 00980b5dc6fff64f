from dataclasses import replace

import numpy as np

from harness.experiments.base import ANY, Declared, Experiment
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import Labelled
from harness.experiments.separation import SEPARATION, PromptAxis, separation
from harness.metrics.statistics import formula
from harness.records.axis import Axis, project
from harness.records.base import Text, Texts
from harness.records.wording import number

_UNIT_GAP = "The gap along the unit direction, on the scale of `centroid_gap`'s"


class PromptGap(Experiment):
    """Can prompts alone tell two classes apart? An image's score is its mean cosine to the
    positive prompts, less the mean to the others."""

    METRICS = SEPARATION | {"unit_gap": Declared(_UNIT_GAP, "higher", ANY, 0.002, 0.05)}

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
        columns = {"score": scores, "unit score": unit_scores, "positive": positive}
        more = {"unit_gap": formula("gap", "unit score", "positive")}
        found = separation("The prompts' axis", "Prompt score", samples, sides, columns, more)
        apart = number(abs(found.metrics["unit_gap"].value))
        found.summary += f" The class means lie {apart} apart along its unit direction."
        return replace(found, axis=Axis(labels=sides, direction=direction.tolist(), offset=0))
