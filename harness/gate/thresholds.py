"""Checking a metric against its `expect`."""

from harness.records.expectations import Bounds
from harness.records.run import Check, Metric
from harness.records.wording import number, with_interval

_ROUNDING = 1e-9
"""Bounds are inclusive, and a mean that is on one may be computed a hair beyond it."""


def check_threshold(name: str, metric: Metric, bounds: Bounds, line: int) -> Check:
    least, most = bounds.min, bounds.max

    def check(passed: bool, relation: str, shown: str = with_interval(metric)) -> Check:
        status = "passed" if passed else "failed"
        message = f"{name} is {shown}, {relation}"
        return Check(type="threshold", status=status, message=message, metric=name, line=line)

    for bound, sign, word in ((least, 1, "below the minimum"), (most, -1, "above the maximum")):
        if bound is not None and sign * (metric.value - bound) < -_ROUNDING:
            shown = with_interval(metric)
            if sign * (float(number(metric.value).replace(",", "")) - bound) >= 0:
                shown = shown.replace(number(metric.value), f"{metric.value:.10g}", 1)
            return check(False, f"{word} {_bound(bound)}", shown)
    if least is not None and least == most:
        return check(True, "as it must be")
    limits = {"at least": least, "at most": most}
    held = [f"{word} {_bound(bound)}" for word, bound in limits.items() if bound is not None]
    return check(True, f"and must be {' and '.join(held)}")


def _bound(value: float) -> str:
    return f"{value:.2f}" if 0 < abs(value) < 1 and round(value, 2) == value else f"{value:.10g}"
