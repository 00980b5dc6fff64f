"""How well one score separates two classes: shared by the kinds that measure an axis."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.data.samples import Samples
from harness.errors import DataError, ModelError, listing
from harness.experiments.base import ANY, Declared
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import Labelled, outcomes_of
from harness.experiments.showing import both_ends, distributions, side_of
from harness.metrics.intervals import estimate
from harness.metrics.statistics import formula
from harness.records.base import Floats
from harness.records.exhibits import Exhibit
from harness.records.run import Formula
from harness.records.wording import with_interval

SEPARATION = {
    "gap": Declared("The positives' mean score less the others'", "higher", ANY, 0.001, 0.05),
    "auc": Declared("The chance that a positive outscores another sample; a tie counts half"),
    "cohens_d": Declared("The gap in pooled standard deviations", "higher", ANY, 0.02, 0.05),
    "overlap": Declared("1 less the Kolmogorov-Smirnov statistic", "lower", tolerance=0.03),
}


@dataclass(frozen=True)
class PromptAxis:
    """Scoring by the mean cosine to some prompts, less the mean to others."""

    towards: list[str]
    away: list[str]

    @classmethod
    def between(
        cls, labelled: Labelled, positive: str, prompts: dict[str, list[str]]
    ) -> "PromptAxis":
        if len(labelled.names) != 2:
            raise DataError(
                f"prompts contrast two labels, and dataset {labelled.dataset!r} has "
                f"{listing(labelled.names)}; keep two with `labels`"
            )
        by_class = {labelled.index(label, "prompts"): texts for label, texts in prompts.items()}
        if len(by_class) != 2 or len(prompts) != 2:
            raise DataError(f"prompts: give one list for each of {listing(labelled.names)}")
        place = labelled.index(positive, "positive")
        return cls(by_class[place], by_class[1 - place])

    def direction(self, lab: Lab) -> Floats:
        vectors = lab.texts(self.towards + self.away).astype(np.float64)
        direction = vectors[: len(self.towards)].mean(0) - vectors[len(self.towards) :].mean(0)
        if np.linalg.norm(direction) < 1e-5:
            raise ModelError(
                f"the model cannot tell the prompts {self.towards[0]!r} and {self.away[0]!r} "
                "apart: both sides have one vector"
            )
        return np.asarray(direction)


def by_side(scores: Floats, positive: Floats, sides: tuple[str, str]) -> dict[str, Floats]:
    return {name: scores[positive == side] for side, name in enumerate(sides)}


def separation(
    subject: str,
    axis: str,
    samples: Samples,
    sides: tuple[str, str],
    columns: Mapping[str, Any],
    more: Mapping[str, Formula],
) -> Measurement:
    """`columns` has each sample's `score`, whether it is `positive`, and what `more` needs."""
    scores, positive, labels = columns["score"], columns["positive"], samples.texts("label")
    outcomes = outcomes_of(samples, columns, labels)
    formulas = {name: formula(name, "score", "positive") for name in SEPARATION}
    metrics, (low, high) = estimate(outcomes, {**formulas, **more}), sides
    claim = {
        1: f"ranks {high} above {low} better than chance",
        0: f"cannot be said to tell {high} from {low} on this sample",
        -1: f"ranks {high} below {low}, the wrong way round",
    }[side_of(metrics["auc"], 0.5)]
    summary = f"{subject} {claim}, with an AUC of {with_interval(metrics['auc'])}."
    spread = distributions("Scores of each class", axis, by_side(scores, positive, sides))
    exhibits: list[Exhibit] = [spread, both_ends(samples, scores, labels)]
    return Measurement(outcomes, metrics, "auc", summary, exhibits, samples=samples)
