"""Paired comparison of the cases of two stored runs."""

from dataclasses import dataclass

from harness.gate.regression import loss
from harness.metrics.intervals import Spread
from harness.metrics.paired import holm, paired_change, welch
from harness.records.expectations import BaselineSettings
from harness.records.outcomes import Outcomes
from harness.records.run import CaseRecord, Change, Metric

LEVEL = 0.05


@dataclass
class Difference:
    case: str
    name: str
    metric: Metric
    change: Change
    samples: int | None
    adjusted: float | None = None
    """The p-value, corrected for the number of comparisons."""

    @property
    def verdict(self) -> str:
        if self.adjusted is None:
            return "not tested"
        if self.adjusted >= LEVEL:
            return "no clear change"
        worse = loss(self.metric, self.change)
        if abs(worse) <= (self.metric.tolerance or 0):
            return "within tolerance"
        return "worse" if worse > 0 else "better"


def differences(
    name: str,
    first: CaseRecord,
    second: CaseRecord,
    shared: tuple[Outcomes, Outcomes] | None,
    timings_compare: bool,
) -> list[Difference]:
    """Of each metric that has a better direction, on the samples that both cases share."""
    found = []
    for metric_name, after in second.metrics.items():
        before = first.metrics.get(metric_name)
        if before is None or after.direction == "neither":
            continue
        if after.tolerance is not None and before.formula and after.formula and shared:
            change = paired_change((before.formula, shared[0]), (after.formula, shared[1]))
            if change:
                found.append(Difference(name, metric_name, after, change, len(shared[0])))
        elif metric_name == "items_per_second":
            change = Change(before=before.value, delta=after.value - before.value)
            if timings_compare and before.interval and after.interval:
                spread = welch(_spread(before, first), _spread(after, second))
                change.interval = spread.around(change.delta)
                change.p_value = spread.p_value(change.delta)
            timed = after.model_copy(
                update={"tolerance": BaselineSettings().slowdown * after.value}
            )
            found.append(Difference(name, metric_name, timed, change, None))
    return found


def _spread(metric: Metric, record: CaseRecord) -> Spread:
    """That of a mean over rounds, from its interval."""
    low, high = metric.interval or (0, 0)
    freedom = int(str(record.options["rounds"])) - 1
    return Spread((high - low) / 2 / Spread(1, freedom).around(0)[1], freedom)


def correct(found: list[Difference]) -> None:
    tested = [each for each in found if each.change.p_value is not None]
    adjusted = holm([each.change.p_value or 0 for each in tested])
    for each, p_value in zip(tested, adjusted, strict=True):
        each.adjusted = p_value
