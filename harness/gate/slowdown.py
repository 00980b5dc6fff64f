"""Comparing speed with the baseline's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from harness.metrics.paired import mean_difference
from harness.records.run import Check
from harness.records.timing import Timing


@dataclass(frozen=True)
class Slowdown:
    """How much longer an item takes, as a fraction, with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:+.0%} (95% interval {self.low:+.0%} to {self.high:+.0%})"


def slowdown(before: Timing, after: Timing) -> Slowdown:
    """Less the machine's own slow-down. A machine that got quicker is not held against a model,
    whose time may not depend on the processor at all."""
    change, spread = mean_difference(
        np.log(before.seconds_per_item), np.log(after.seconds_per_item)
    )
    machine = np.log(np.median(after.yardstick_seconds) / np.median(before.yardstick_seconds))
    change -= max(0.0, float(machine))
    return Slowdown(*np.expm1([change, *spread.around(change)]).tolist())


def why_not_comparable(before: Timing, after: Timing) -> str:
    was = before.hardware.model_dump() | {"device": before.device}
    now = after.hardware.model_dump() | {"device": after.device}
    return "; ".join(
        f"{name.replace('_', ' ')} {was[name]} then, {now[name]} now"
        for name in was
        if was[name] != now[name]
    )


def check_speed(before: Timing, after: Timing, again: Callable[[], Timing], most: float) -> Check:
    def check(status: str, message: str) -> Check:
        fields = {"type": "throughput", "metric": "items_per_second"}
        return Check.model_validate(fields | {"status": status, "message": message})

    if difference := why_not_comparable(before, after):
        return check("not_comparable", f"speed is not comparable with the baseline's: {difference}")
    found = [slowdown(before, after)]
    if found[0].value > most:
        found.append(slowdown(before, again()))
    message = (
        "corrected for the machine's speed, the time for each item changed by "
        + ", and timed again by ".join(map(str, found))
    )
    if found[-1].value <= most:
        return check("passed", f"{message}, within the slowdown of {most:.0%}")
    if all(each.low > 0 for each in found):
        return check("failed", f"{message}, beyond the slowdown of {most:.0%}")
    return check("not_comparable", f"speed is too noisy to compare; raise `rounds`: {message}")
