from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import field_validator, model_validator

from harness.errors import DataError, ModelError
from harness.experiments.base import Declared, Experiment
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.numeric import NUMERIC, Target
from harness.experiments.sampling import Labelled
from harness.experiments.separation import SEPARATION, PromptAxis, separation
from harness.metrics.statistics import formula
from harness.models.user_code import UserCode
from harness.records.axis import Axis, project
from harness.records.base import Floats, Spec, SuitePath, Text, Texts

_SUBJECT = "The frozen scorer"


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
        if self.target:
            target = Target.of(lab.samples, self.target, bool(axis and axis.log))
            in_units = bool(self.head) or bool(axis and not axis.labels)
            found = target.measurement(_SUBJECT, self._scores(lab, axis), in_units)
            found.unmeasured = dict.fromkeys(self.METRICS, "it needs a `positive` label")
            no_units = f"this scorer's scores are not in the units of {self.target}"
            found.unmeasured |= dict.fromkeys(NUMERIC, no_units)
            return found
        positive, sides = Labelled.of(lab.samples).sides(str(self.positive))
        scores = self._scores(lab, axis)
        columns = {
            "score": scores,
            "positive": positive,
            "right": (scores > self.threshold) == positive,
        }
        more = {"accuracy": formula("rate", "right")}
        found = separation(_SUBJECT, "Score", lab.samples, sides, columns, more)
        return replace(found, unmeasured=dict.fromkeys(NUMERIC, "it needs a numeric `target`"))

    def _scores(self, lab: Lab, axis: Axis | None) -> Floats:
        if self.prompts:
            direction = PromptAxis(self.prompts.high, self.prompts.low).direction(lab)
            return project(lab.images(), direction)
        return axis.score(lab.images()) if axis else self._head_scores(lab)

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
