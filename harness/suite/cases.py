"""A valid suite, and its cases."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field, JsonValue

from harness.data.spec import DatasetSpec
from harness.experiments.base import Experiment
from harness.models.spec import ModelSpec
from harness.records.base import Spec
from harness.records.expectations import BaselineSettings, Bounds
from harness.records.run import CaseRecord, Status
from harness.suite.document import Node


class SuiteSpec(Spec):
    """The keys at the top of a suite."""

    title: str = ""
    """The report's heading."""
    description: str = ""
    """A paragraph under the heading."""
    models: dict[str, Any] = Field(min_length=1)
    """Models by name."""
    datasets: dict[str, Any] = Field(min_length=1)
    """Datasets by name."""
    experiments: dict[str, Any] = Field(min_length=1)
    """Experiments by name."""
    baseline: BaselineSettings | bool | None = None
    """`true` or a mapping: a baseline must exist. Unset: compare once one has been stored."""
    publish_photos: bool = False
    """Keep thumbnails of this suite's photos in a published report."""


@dataclass(frozen=True)
class Suite:
    name: str
    """Its path from `root`."""
    root: Path
    path: Path
    spec: SuiteSpec
    models: dict[str, ModelSpec]
    datasets: dict[str, DatasetSpec]
    experiments: dict[str, Experiment]
    document: Node

    def doubts(self) -> Iterator[str]:
        """Thresholds that only a better model could miss. They may be meant."""
        for case in self.cases:
            for name, (bounds, line) in case.thresholds.items():
                better = case.experiment.declared()[name].direction
                key = {"higher": "min", "lower": "max"}.get(better)
                if key and getattr(bounds, key) is None:
                    yield f"{self.name}:{line}: {better} {name} is better, but it has no `{key}`."

    @cached_property
    def cases(self) -> list["Case"]:
        """Model by model, so that one model is in memory at a time."""
        return [
            Case(self, name, model)
            for model in self.models
            for name, experiment in self.experiments.items()
            if model in experiment.cases_among(self.models)
        ]


@dataclass(frozen=True)
class Case:
    """One experiment on one model."""

    suite: Suite
    experiment_name: str
    model: str

    @property
    def name(self) -> str:
        return f"{self.experiment_name}[{self.model}]"

    @property
    def id(self) -> str:
        return f"{self.suite.name}::{self.name}"

    @property
    def experiment(self) -> Experiment:
        return self.suite.experiments[self.experiment_name]

    def line(self, *location: str) -> int:
        return self.suite.document.place(("experiments", self.experiment_name, *location)).line

    @property
    def thresholds(self) -> dict[str, tuple[Bounds, int]]:
        """By metric, each with its line."""
        shared, own = self.experiment.expect, self.experiment.expect_for.get(self.model, {})
        return {name: (bounds, self.line("expect", name)) for name, bounds in shared.items()} | {
            name: (bounds, self.line("expect_for", self.model, name))
            for name, bounds in own.items()
        }

    def baseline_settings(self, stored: Collection[str], updating: bool) -> BaselineSettings | None:
        """None if it is not compared. `stored` names the suite's cases that have a baseline."""
        layers = [self.suite.spec.baseline, self.experiment.baseline]
        said = [layer for layer in layers if layer is not None]
        picked = any(each.baseline is True for each in self.suite.experiments.values())
        by_default = self.name in stored or ((stored or updating) and not picked)
        if not (said[-1] if said else by_default):
            return None
        settings = BaselineSettings()
        for layer in said:
            if isinstance(layer, BaselineSettings):
                changes = layer.model_dump(exclude_unset=True)
                changes["tolerance"] = settings.tolerance | layer.tolerance
                if changes.get("vectors") is True:
                    changes["vectors"] = BaselineSettings().vectors
                settings = settings.model_copy(update=changes)
        return settings

    def options(self, defaults: bool = True) -> dict[str, JsonValue]:
        """What decides the measurement, beside the data and the model."""
        return self.experiment.model_dump(
            mode="json",
            exclude=set(Experiment.model_fields) - {"by", "reference"},
            exclude_none=True,
            exclude_defaults=not defaults,
            context={"folder": self.suite.path.parent},
        )

    def record(self, status: Status, message: str = "") -> CaseRecord:
        return CaseRecord(
            suite=self.suite.name,
            experiment=self.experiment_name,
            model=self.model,
            kind=self.experiment.kind,
            status=status,
            message=message,
            line=self.line(),
            title=self.experiment.title,
            options=self.options(),
        )
