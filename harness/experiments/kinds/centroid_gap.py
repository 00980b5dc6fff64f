from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from harness.errors import DataError
from harness.experiments.base import ANY, Declared
from harness.experiments.folds import FoldedProbe, held_out
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import Labelled
from harness.experiments.separation import SEPARATION, PromptAxis, by_side, separation
from harness.experiments.showing import distributions, side_of
from harness.metrics.statistics import formula
from harness.records.axis import Axis, project
from harness.records.base import Flags, Floats, Integers, Text, Texts, Vectors
from harness.records.run import Metric
from harness.records.wording import with_interval

_AGAINST_PROMPTS = {
    "gap_ratio": formula("gap_ratio", "score", "prompt score", "positive"),
    "unit_gap_ratio": formula("gap_ratio", "score", "unit prompt score", "positive"),
    "auc_gain": formula("auc_gain", "score", "prompt score", "positive"),
}


class CentroidGap(FoldedProbe):
    """Can examples tell a class from the rest? The axis is the unit vector between the training
    centroids; a held-out image's score is its projection, less that of their midpoint."""

    # Better prompts lower the last three, so they are not compared with a baseline.
    METRICS = SEPARATION | {
        "accuracy": held_out("The share of held-out images on the right side of the midpoint"),
        "gap_ratio": Declared(
            "`gap` over the prompts' gap, if that is positive", span=ANY, tolerance=None
        ),
        "unit_gap_ratio": Declared(
            "The same, with both on unit directions", span=ANY, tolerance=None
        ),
        "auc_gain": Declared("`auc` less that of the prompts", span=(-1, 1), tolerance=None),
    }

    positive: Text
    """The label that should score higher."""
    split: Literal["grouped", "stratified", "ordered"] = "grouped"  # type: ignore[assignment]
    """`grouped` or `stratified` folds; or `ordered`, which trains on the first of each class."""
    train_fraction: Annotated[float, Field(gt=0, lt=1)] = 0.8
    """For `ordered`: the share of each class that trains."""
    prompts: dict[Text, Texts] | None = None
    """Prompts for each of two labels, to compare with on the same held-out images."""

    def measure(self, lab: Lab) -> Measurement:
        labelled, groups = self.training_data(lab)
        positive, sides = labelled.sides(self.positive)
        fold = self._folds(lab, labelled, groups)
        prompts = None
        if self.prompts:
            prompts = PromptAxis.between(labelled, self.positive, self.prompts).direction(lab)

        vectors, scores = lab.images(), np.zeros(len(fold))
        for index in np.unique(fold[fold >= 0]):
            scores[fold == index] = _axis(vectors, positive, fold != index).score(
                vectors[fold == index]
            )
        held = np.flatnonzero(fold >= 0)
        scores, truth = scores[held], positive[held]
        columns = {"score": scores, "positive": truth, "right": scores * (2 * truth - 1) > 1e-9}
        more = {"accuracy": formula("rate", "right")}
        if prompts is not None:
            columns["prompt score"] = by_prompts = project(vectors, prompts)[held]
            columns["unit prompt score"] = unit = by_prompts / np.linalg.norm(prompts)
            more |= _AGAINST_PROMPTS
        subject = f"On {len(held):,} held-out images, the axis between the centroids"
        samples = lab.samples.take(held)
        found = separation(subject, "Centroid score, held out", samples, sides, columns, more)
        if prompts is not None:
            found.summary += _against_prompts(found.metrics)
            # Both are centred between their class means and share their bins: one scale.
            centred = unit - (unit[truth == 0].mean() + unit[truth == 1].mean()) / 2
            axes = {"The centroids' axis": scores, "The prompts' axis, on the same scale": centred}
            scale, span = "Score along a unit direction", np.append(scores, centred)
            found.exhibits[:1] = [
                distributions(title, scale, by_side(each, truth, sides), span)
                for title, each in axes.items()
            ]
        found.axis = _axis(vectors, positive, np.ones(len(fold), dtype=bool))
        found.axis.labels = sides
        absent = "the prompts' gap is not positive" if self.prompts else "there are no `prompts`"
        return replace(found, unmeasured=dict.fromkeys(_AGAINST_PROMPTS, absent))

    def _folds(self, lab: Lab, labelled: Labelled, groups: Integers) -> Integers:
        """The fold that holds out each sample; -1 for one that only trains."""
        if self.split != "ordered":
            return self.fold_of_each(lab, labelled, groups)
        fold = np.zeros(len(groups), dtype=np.int64)
        for place, name in enumerate(labelled.names):
            rows = np.flatnonzero(labelled.classes == place)
            training = int(len(rows) * self.train_fraction + 1e-9)
            if not 0 < training < len(rows):
                raise DataError(f"train_fraction leaves no {name!r} on one side of the split")
            fold[rows[:training]] = -1
        return fold


def _axis(vectors: Vectors, positive: Floats, training: Flags) -> Axis:
    sides = [training & (positive == side) for side in (0, 1)]
    if not all(side.any() for side in sides):
        raise DataError("a fold has only one side to train on: there are too few groups")
    low, high = (vectors[side].mean(axis=0, dtype=np.float64) for side in sides)
    length = np.linalg.norm(high - low)
    direction = (high - low) / length if length > 1e-9 else np.zeros(len(low))
    return Axis(direction=direction.tolist(), offset=-float(direction @ (low + high) / 2))


def _against_prompts(metrics: dict[str, Metric]) -> str:
    claim = {1: "higher than", 0: "not clearly different from", -1: "lower than"}
    gain = metrics["auc_gain"]
    sentence = f" That is {claim[side_of(gain)]} the prompts' AUC: "
    sentence += f"the difference is {with_interval(gain)}."
    if ratio := metrics.get("unit_gap_ratio"):
        sentence += (
            f" On one scale, the ratio of its gap to the prompts' is {with_interval(ratio)}."
        )
    return sentence
