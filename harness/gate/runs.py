"""Paired comparison of the cases of two stored runs."""

from dataclasses import dataclass

from harness.gate.regression import loss
from harness.metrics.intervals import Spread
from harness.metrics.paired import holm, paired_change, welch
from harness.records.exhibits import Table
from harness.records.expectations import BaselineSettings
from harness.records.outcomes import Outcomes
from harness.records.run import CaseRecord, Change, Metric
from harness.records.wording import interval_text

LEVEL = 0.05


@dataclass(frozen=True)
class Measured:
    record: CaseRecord
    outcomes: Outcomes | None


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
    name: str, first: Measured, second: Measured, timings_compare: bool
) -> list[Difference]:
    """Of each metric that has a better direction, on the samples that both cases share."""
    found = []
    shared = (
        first.outcomes.shared_with(second.outcomes) if first.outcomes and second.outcomes else None
    )
    for metric_name, after in second.record.metrics.items():
        before = first.record.metrics.get(metric_name)
        if before is None or after.direction == "neither":
            continue
        if after.tolerance is not None and before.formula and after.formula and shared:
            change = paired_change((before.formula, shared[0]), (after.formula, shared[1]))
            if change:
                found.append(Difference(name, metric_name, after, change, len(shared[0])))
        elif metric_name == "items_per_second":
            change = Change(before=before.value, delta=after.value - before.value)
            if timings_compare and before.interval and after.interval:
                spread = welch(_spread(before, first.record), _spread(after, second.record))
                change.interval, change.p_value = (
                    spread.around(change.delta),
                    spread.p_value(change.delta),
                )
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
    for each, adjusted in zip(
        tested, holm([each.change.p_value or 0 for each in tested]), strict=True
    ):
        each.adjusted = adjusted


def table_of(title: str, found: list[Difference]) -> Table:
    def row(each: Difference) -> list[str | int | float | None]:
        change = each.change
        interval = interval_text(change.interval, signed=True)
        p_value = None if each.adjusted is None else f"{max(each.adjusted, 1e-16):.2g}"
        return [
            *(each.case, each.name, each.samples, change.before, change.before + change.delta),
            *(interval, p_value, each.verdict),
        ]

    columns = [
        "case",
        "metric",
        "samples",
        "first",
        "second",
        "95% interval of change",
        "p (Holm)",
        "verdict",
    ]
    return Table(title=title, columns=columns, rows=[row(each) for each in found])
