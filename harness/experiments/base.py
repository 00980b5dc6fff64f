"""What every kind declares, and what every experiment may say in a suite."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field

from harness.experiments.measurement import Measurement
from harness.records.base import Spec, Text, Texts
from harness.records.expectations import BaselineSettings, Bounds
from harness.records.run import Direction

if TYPE_CHECKING:
    from harness.experiments.lab import Lab

Seed = Annotated[int, Field(ge=0, lt=2**32)]
ANY = (-math.inf, math.inf)
NOT_NEGATIVE = (0, math.inf)
COSINE = (-1, 1)
MOST_TO_FIT = 200_000


@dataclass(frozen=True)
class Declared:
    """A metric of a kind."""

    meaning: str
    direction: Direction = "higher"
    span: tuple[float, float] = (0, 1)
    """The values that it can take."""
    tolerance: float | None = 0.01
    """How much worse than its baseline it may be; None if it is not compared."""
    relative: float = 0
    """A further tolerance, as a share of its value."""

    def default_tolerance(self, value: float) -> float | None:
        return None if self.tolerance is None else self.tolerance + self.relative * abs(value)


class Experiment(Spec):
    """The keys of every experiment. A kind adds its options, `METRICS` and `measure`."""

    METRICS: ClassVar[dict[str, Declared]]
    """A name such as `hit@k` stands for one metric for each of the kind's `variants`."""
    DATASET_KEYS: ClassVar[tuple[str, ...]] = ("data",)
    """The options that name a dataset."""
    MODEL_KEYS: ClassVar[tuple[str, ...]] = ("reference",)
    """The options that name another model, which then gets no case of its own."""
    MOST_SAMPLES: ClassVar[float] = math.inf
    """A larger dataset is refused before it is embedded."""
    TIMED: ClassVar[bool] = False
    """Whether it needs the machine to itself."""

    kind: str
    """What to measure."""
    data: Text
    """A dataset of the suite."""
    title: str = ""
    """A heading for the report."""
    models: Texts | None = None
    """The models to run it on; by default, all of the suite's."""
    reference: Text | None = None
    """A model to compare with, which gets no case of its own. Each metric gains a `_delta`."""
    by: Text | None = None
    """A column to slice by. Each per-sample metric gains a `_worst`, that of its worst slice."""
    expect: dict[str, Bounds] = Field(default_factory=dict)
    """Thresholds by metric, such as `top1: {min: 0.9}`."""
    expect_for: dict[str, dict[str, Bounds]] = Field(default_factory=dict)
    """Thresholds by model, laid over `expect`."""
    baseline: BaselineSettings | bool | None = None
    """Whether, and how, to compare with the stored baseline; by default, as the suite says."""

    def measure(self, lab: "Lab") -> Measurement:
        """Check the data before asking for a vector: `clipcheck validate` runs that far."""
        raise NotImplementedError

    def variants(self) -> list[str]:
        """What may follow the @ in a metric's name."""
        return []

    @property
    def has_deltas(self) -> bool:
        return self.reference is not None

    def declared(self) -> dict[str, Declared]:
        """Every metric that this experiment may have, by its full name."""
        own = dict(self._expanded())
        derived = {}
        for name, metric in own.items():
            if self.by and metric.direction != "neither":
                derived[f"{name}_worst"] = metric
        own |= derived
        for name, metric in own.items() if self.has_deltas else ():
            width = metric.span[1] - metric.span[0]
            derived[f"{name}_delta"] = replace(metric, span=(-width, width), tolerance=None)
        return own | derived

    def named(self, keys: tuple[str, ...]) -> dict[str, str]:
        """The datasets or models that these options name, by option."""
        return {key: name for key in keys if isinstance(name := getattr(self, key), str)}

    def cases_among(self, models: Iterable[str]) -> list[str]:
        """Those of a suite's models that get a case."""
        others = self.named(self.MODEL_KEYS).values()
        return [name for name in self.models or models if name not in others]

    def _expanded(self) -> Iterator[tuple[str, Declared]]:
        for name, metric in self.METRICS.items():
            family, at, _ = name.partition("@")
            for variant in self.variants() if at else [""]:
                yield f"{family}{at}{variant}", metric
