"""The record of a run: `report.json`, from which every other report is rendered."""

from typing import Literal

from pydantic import Field, JsonValue

from harness.records.base import Record
from harness.records.exhibits import Exhibit, Interval

Status = Literal["passed", "measured", "failed", "error", "skipped"]
Direction = Literal["higher", "lower", "neither"]


class Formula(Record):
    """How a metric is made from per-sample outcomes."""

    statistic: str
    """A name in `harness.metrics.statistics.STATISTICS`."""
    columns: tuple[str, ...]
    """The outcome columns that the statistic takes."""
    weight: str | None = None
    """The column that says how often each sample counts; by default, once."""


class Change(Record):
    """A metric now, less the same metric before, on the same samples."""

    before: float
    delta: float
    interval: Interval | None = None
    """The paired 95% interval of `delta`."""
    p_value: float | None = None
    test: str = ""
    """The name of the paired test."""


class Metric(Record):
    value: float
    interval: Interval | None = None
    """The 95% interval; None where there are too few samples, or the metric has none."""
    direction: Direction = "neither"
    """Which way is better."""
    tolerance: float | None = None
    """The largest move in the bad direction that is no regression; None if no move is one."""
    formula: Formula | None = None
    change: Change | None = None
    """From the baseline."""


class Check(Record):
    type: Literal["threshold", "baseline", "metric", "vectors", "throughput", "strict"]
    """`threshold` is an `expect`; `baseline` is about the stored baseline itself (missing or
    stale); the next three compare with it."""
    status: Literal["passed", "failed", "not_comparable"]
    message: str
    """One sentence; any further lines give details."""
    metric: str | None = None
    line: int | None = None
    """The line of the suite that asks for this check."""


class ModelRecord(Record):
    name: str
    """Its name in the suite."""
    id: str
    revision: str | None = None
    """The resolved commit, a hash of the folder, or a factory's fingerprint."""
    backend: str
    path: str = ""
    """The code that ran, in words, such as "tuned (oneDNN)" or "stock transformers"."""
    tuned: bool = False
    device: str = ""
    precision: str = ""
    notes: list[str] = Field(default_factory=list)
    """What a reader must know: a fallback, an overridden default, the cost of a precision."""


class DataRecord(Record):
    name: str
    samples: int
    fingerprint: str
    notes: list[str] = Field(default_factory=list)
    """Files passed over, copies, and the like."""


class CaseRecord(Record):
    """One experiment on one model."""

    suite: str
    experiment: str
    model: str
    kind: str
    status: Status
    message: str = ""
    """Why it failed, could not be measured or was skipped; it may have several lines."""
    metrics: dict[str, Metric] = Field(default_factory=dict)
    line: int = 1
    """Where the experiment starts in its suite."""
    title: str = ""
    """The user's heading for the experiment."""
    headline: str | None = None
    """The metric that stands for the case in a summary."""
    summary: str = ""
    """One plain sentence made from the numbers."""
    checks: list[Check] = Field(default_factory=list)
    exhibits: list[Exhibit] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """The kind's options, defaults and any `seed` included."""
    models: list[ModelRecord] = Field(default_factory=list)
    """The case's model, then any that it was compared with."""
    data: list[DataRecord] = Field(default_factory=list)
    outcomes: str | None = None
    """The file of per-sample outcomes, relative to `report.json`."""
    seconds: float = 0

    @property
    def name(self) -> str:
        return f"{self.experiment}[{self.model}]"


class SuiteRecord(Record):
    path: str
    title: str = ""
    description: str = ""
    publish_photos: bool = False
    """Whether a published report and the CI summary may show this suite's photos."""


class Hardware(Record):
    processor: str
    instruction_sets: list[str]
    cores: int


class Environment(Record):
    command: str
    platform: str
    hardware: Hardware
    versions: dict[str, str]


class Verdict(Record):
    passed: bool = False
    """Whether the run was green."""
    counts: dict[Status, int] = Field(default_factory=dict)
    deselected: list[str] = Field(default_factory=list)
    not_reached: list[str] = Field(default_factory=list)
    problems: list[str] = Field(default_factory=list)
    """What went wrong outside any case: an invalid suite, an interruption, nothing measured."""
    notes: list[str] = Field(default_factory=list)
    """Baselines that were stored, or whose case is gone."""


class RunRecord(Record, serialize_by_alias=True):
    version: Literal[1] = Field(default=1, alias="schema")
    complete: bool
    """False from the moment a run meets a suite until it ends."""
    verdict: Verdict = Field(default_factory=Verdict)
    suites: list[SuiteRecord] = Field(default_factory=list)
    cases: list[CaseRecord] = Field(default_factory=list)
    environment: Environment | None = None
    thumbnails: dict[str, str] = Field(default_factory=dict)
    """Base64 JPEGs without metadata, 160 pixels on the long side at most, by image hash."""
