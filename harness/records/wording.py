"""How a number is written, in messages and in every report alike."""

import math

from harness.records.exhibits import Interval
from harness.records.run import Metric


def number(value: float, signed: bool = False) -> str:
    """About three significant digits; near 1, as many as it takes not to round up to it."""
    value = 1 if abs(value - 1) < 5e-8 else value
    sign = "+" if signed and value else ""
    size = abs(value)
    if size >= 100 or value == int(value):
        return f"{value + 0:{sign},.0f}"
    if 0.999 < size < 1:
        return f"{value:{sign}.{min(7, 1 + math.ceil(-math.log10(1 - size)))}f}"
    return f"{value:{sign}#.3g}"


def interval_text(interval: Interval | None, signed: bool = False) -> str:
    return " to ".join(number(end, signed) for end in interval or ())


def with_interval(metric: Metric) -> str:
    """Such as "0.871 (95% interval 0.829 to 0.904)"."""
    if metric.interval is None:
        return number(metric.value)
    return f"{number(metric.value)} (95% interval {interval_text(metric.interval)})"


def counted(count: int, noun: str, plural: str = "") -> str:
    """Such as "1 photo" or "1,200 photos"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
