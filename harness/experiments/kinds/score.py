from collections.abc import Callable
from typing import Self

import numpy as np
from pydantic import field_validator, model_validator

from harness.errors import DataError, ModelError
from harness.experiments.base import Declared, Experiment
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
from harness.experiments.sampling import Labelled, outcomes_of
from harness.experiments.separation import (
    SEPARATION,
    SEPARATION_FORMULAS,
    PromptAxis,
    separation_exhibits,
    separation_sentence,
)
from harness.experiments.showing import both_ends
from harness.metrics.intervals import estimate
from harness.metrics.statistics import formula
from harness.models.user_code import UserCode
from harness.records.axis import Axis, project
from harness.records.base import Floats, Spec, SuitePath, Text, Texts


class Poles(Spec):
    """A score made from prompts: the mean cosine to `high`, less the mean to `low`."""

    high: Texts
    """Prompts for images that should score high."""
    low: Texts
    """Prompts for images that should score low."""


class Score(Experiment):
    """A scorer that is already deployed, against a numeric column or a label. It is never
    refitted, so it fails when a new model breaks it."""

    METRICS = NUMERIC | SEPARATION
    METRICS["accuracy"] = Declared("The share of images on the right side of `threshold`")

    axis: SuitePath | None = None
    """The scorer, as an axis that a run saved."""
    prompts: Poles | None = None
    """The scorer, as prompts."""
    head: SuitePath | None = None
    """The scorer, as `file.py:function`, which maps (n, d) unit vectors to n scores."""
    target: Text | None = None
    """A numeric column to compare with, for `spearman`, `r2` and `mae`."""
    positive: Text | None = None
    """Or the label that should score high, for the other metrics."""
    threshold: float = 0
    """The score above which an image counts as `positive`."""

    @field_validator("head")
    @classmethod
    def _names_a_function(cls, head: SuitePath | None) -> SuitePath | None:
        if head and ".py:" not in head.name:
            raise ValueError("a head is written 'file.py:function'")
        return head

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        if sum(scorer is not None for scorer in (self.axis, self.prompts, self.head)) != 1:
            raise ValueError("score needs one of `axis`, `prompts` and `head`")
        if (self.target is None) == (self.positive is None):
            raise ValueError(
                "score needs either `target`, a numeric column, or `positive`, a label"
            )
        return self

    def measure(self, lab: Lab) -> Measurement:
        axis = Axis.read(self.axis) if self.axis else None

        def scores() -> Floats:
            if self.prompts:
                direction = PromptAxis(self.prompts.high, self.prompts.low).direction(lab)
                return project(lab.images(), direction)
            return axis.score(lab.images()) if axis else self._head_scores(lab)

        if self.target:
            in_units = bool(self.head) or bool(axis and not axis.labels)
            return _against_number(lab, self.target, scores, in_units, bool(axis and axis.log))
        return self._against_label(lab, scores)

    def _head_scores(self, lab: Lab) -> Floats:
        assert self.head
        name, _, function = self.head.name.rpartition(":")
        if not (file := self.head.with_name(name)).is_file():
            raise DataError(f"head: {file} does not exist")
        vectors, code = lab.images(), UserCode([file.parent])
        with code.active(f"the head {self.head.name}"):
            given = getattr(code.import_file(file), function)(vectors.copy())
            scores = np.array(given.tolist() if hasattr(given, "tolist") else given, dtype=float)
        if scores.shape not in [(len(vectors),), (len(vectors), 1)]:
            raise ModelError(f"the head gave shape {scores.shape} for {len(vectors)} vectors")
        if not (finite := np.isfinite(scores.ravel())).all():
            raise ModelError(
                f"the head gave no finite score for {lab.samples.ids[finite.argmin()]}"
            )
        return scores.ravel()

    def _against_label(self, lab: Lab, scorer: Callable[[], Floats]) -> Measurement:
        samples, labelled = lab.samples, Labelled.of(lab.samples)
        positive, sides = labelled.sides(str(self.positive))
        scores = scorer()
        right = (scores > self.threshold) == positive
        columns = {"score": scores, "positive": positive, "right": right}
        outcomes = outcomes_of(samples, columns, labelled.labels)
        metrics = estimate(outcomes, SEPARATION_FORMULAS | {"accuracy": formula("rate", "right")})
        return Measurement(
            outcomes,
            metrics,
            "auc",
            separation_sentence("The frozen scorer", sides, metrics["auc"]) + ".",
            separation_exhibits(samples, scores, positive, sides, "Score"),
            unmeasured=dict.fromkeys(NUMERIC, "it needs a numeric `target`"),
        )


def _against_number(
    lab: Lab, column: str, scorer: Callable[[], Floats], in_units: bool, log: bool
) -> Measurement:
    target, truths = numeric_target(lab.samples, column, log)
    scores = scorer()
    outcomes = outcomes_of(lab.samples, numeric_columns(scores, target, log), truths)
    formulas = {name: f for name, f in NUMERIC_FORMULAS.items() if in_units or name == "spearman"}
    metrics = estimate(outcomes, formulas)
    return Measurement(
        outcomes,
        metrics,
        "spearman",
        ranking_sentence("The frozen scorer", column, metrics),
        [
            against_target(outcomes, column, in_units, log),
            both_ends(lab.samples, scores, truths, column),
        ],
        unmeasured=dict.fromkeys([*SEPARATION, "accuracy"], "it needs a `positive` label")
        | dict.fromkeys(["r2", "mae"], f"this scorer's scores are not in the units of {column}"),
    )
