"""The centroid against the SVM along some setting: shared by the sweep and the learning curve."""

from collections.abc import Mapping

from harness.experiments.showing import side_of
from harness.records.exhibits import Curve, Series
from harness.records.run import Metric


def probe_curve(
    title: str, x_axis: str, points: Mapping[str, float], metrics: dict[str, Metric]
) -> Curve:
    """`points` gives the x of each variant."""
    series = [
        Series(
            name=name,
            x=list(points.values()),
            y=[metrics[f"{probe}@{variant}"].value for variant in points],
            intervals=[metrics[f"{probe}@{variant}"].interval for variant in points],
        )
        for probe, name in {"centroid": "Nearest centroid", "svm": "Linear SVM"}.items()
    ]
    return Curve(title=title, x_axis=x_axis, y_axis="Held-out accuracy", series=series, log_x=True)


def lead(first: str, second: str, advantage: Metric) -> str:
    """Which of two probes leads, as far as the interval of the first's advantage shows."""
    points = f"{100 * advantage.value:+.1f} points"
    if advantage.interval:
        low, high = advantage.interval
        points += f", 95% interval {100 * low:+.1f} to {100 * high:+.1f}"
    verb = {1: "beats", 0: "neither clearly beats nor trails", -1: "trails"}[side_of(advantage)]
    return f"{first} {verb} {second} ({points})"
