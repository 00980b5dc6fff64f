"""What a kind hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field

from harness.data.samples import Samples
from harness.records.axis import Axis
from harness.records.exhibits import Exhibit
from harness.records.outcomes import Outcomes
from harness.records.run import Metric
from harness.records.timing import Timing


@dataclass
class Measurement:
    outcomes: Outcomes
    metrics: dict[str, Metric]
    headline: str
    """The metric that stands for the case."""
    summary: str
    """One plain sentence that claims no more than the intervals allow."""
    exhibits: list[Exhibit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    hint: str = ""
    """One line on what went wrong most, shown under a failed check."""
    unmeasured: dict[str, str] = field(default_factory=dict)
    """Why a metric, or a family such as `svm@`, is absent."""
    spans: dict[str, tuple[float, float]] = field(default_factory=dict)
    """The values that a metric can take on this data, where they are fewer than declared."""
    samples: Samples | None = None
    """The sample behind each outcome, for slices; needed where they are not the dataset's rows."""
    axis: Axis | None = None
    timing: Timing | None = None
    time_again: Callable[[], Timing] | None = None

    def why_absent(self, metric: str) -> str:
        reasons = (why for name, why in self.unmeasured.items() if metric.startswith(name))
        return self.unmeasured.get(metric) or next(reasons, "it is not defined on these samples")
