"""Exhibits and phrases that several kinds share."""

from collections.abc import Callable, Iterable

import numpy as np

from harness.data.samples import Samples
from harness.records.base import Flags, Floats, Integers
from harness.records.exhibits import Bars, Distributions, Gallery, Matrix, Photo
from harness.records.run import Metric
from harness.records.wording import number

ROW = 6
"""Photos in a row of a gallery."""
MOST_BARS = 100
MOST_MATRIX_SIDE = 30
MOST_POINTS = 1000


def share(metric: Metric) -> str:
    """Such as "87% (95% interval 83% to 90%)"."""

    def percent(value: float) -> str:
        return f"{value:.1%}".replace(".0%", "%") if not 0.9995 <= value < 1 else "over 99.9%"

    if metric.interval is None:
        return percent(metric.value)
    low, high = map(percent, metric.interval)
    return f"{percent(metric.value)} (95% interval {low} to {high})"


def side_of(metric: Metric, level: float = 0) -> int:
    """1 if the whole interval is above the level, -1 if it is below, and otherwise 0."""
    low, high = metric.interval or (level, level)
    return int(low > level) - int(high < level)


def photos(
    samples: Samples, rows: Iterable[int], caption: Callable[[int], str], right: bool | None = None
) -> list[Photo]:
    return [
        Photo(
            name=samples.ids[row], caption=caption(row), thumbnail=samples.digests[row], right=right
        )
        for row in rows
    ]


def mistakes(
    samples: Samples, wrong: Flags, margins: Floats, caption: Callable[[int], str]
) -> list[Gallery]:
    """The wrong samples with the lowest margins, if any is wrong."""
    rows = np.flatnonzero(wrong)
    worst = rows[np.argsort(margins[rows], kind="stable")[: 2 * ROW]]
    shown = [("", photos(samples, worst, caption, right=False))]
    return [Gallery(title="The worst mistakes", rows=shown, mistakes=True)] if len(rows) else []


def both_ends(samples: Samples, scores: Floats, truths: list[str], of: str = "") -> Gallery:
    order = np.argsort(scores, kind="stable")
    count = min(ROW, (len(order) + 1) // 2)

    def caption(row: int) -> str:
        return f"{of} {truths[row]}; scored {number(scores[row])}".lstrip()

    return Gallery(
        title="Both ends of the axis",
        rows=[
            ("Highest", photos(samples, order[::-1][:count], caption)),
            ("Lowest", photos(samples, order[:count], caption)),
        ],
    )


def distributions(
    title: str, axis: str, scores: dict[str, Floats], span: Floats | None = None
) -> Distributions:
    """The bins cover the scores, or the values of `span`."""
    pooled = np.concatenate(list(scores.values())) if span is None else span
    bins = int(np.clip(2 * np.sqrt(len(pooled)), 8, 40))
    edges = np.linspace(pooled.min() - 1e-6, pooled.max() + 1e-6, bins + 1)
    counts = {name: np.histogram(values, edges)[0].tolist() for name, values in scores.items()}
    return Distributions(title=title, axis=axis, edges=edges.round(7).tolist(), counts=counts)


class Confusion:
    """Which classes are taken for which."""

    def __init__(self, names: list[str], truth: Integers, predicted: Integers) -> None:
        self._names, self._truth, self._predicted = names, truth, predicted
        wrong = truth != predicted
        pairs, counts = np.unique(truth[wrong] * len(names) + predicted[wrong], return_counts=True)
        order = np.argsort(-counts, kind="stable")
        self._pairs = np.column_stack(np.divmod(pairs[order], len(names)))
        self._counts = counts[order]

    def hint(self) -> str:
        worst = [
            f"{self._names[truth]} → {self._names[predicted]} ({count})"
            for (truth, predicted), count in zip(self._pairs[:3], self._counts[:3], strict=True)
        ]
        return f"most confused: {', '.join(worst)}" if worst else ""

    def matrix(self) -> Matrix:
        by_confusion = dict.fromkeys([*self._pairs[:500].flat, *range(len(self._names))])
        shown = sorted(list(by_confusion)[:MOST_MATRIX_SIDE])
        rows = [place for place in shown if (self._truth == place).any()]
        cells = [
            np.bincount(self._predicted[self._truth == row], minlength=len(self._names))[shown]
            for row in rows
        ]
        whole = len(shown) == len(self._names)
        return Matrix(
            title="Confusion matrix" + ("" if whole else f" of the {len(shown)} most confused"),
            row_axis="True class",
            column_axis="Predicted class",
            value_axis="Images",
            rows=[self._names[row] for row in rows],
            columns=[self._names[column] for column in shown],
            values=np.array(cells).tolist(),
        )

    def accuracy_by_class(self) -> Bars:
        sizes = np.bincount(self._truth)
        present = np.flatnonzero(sizes)
        accuracy = (
            np.bincount(self._truth, self._truth == self._predicted)[present] / sizes[present]
        )
        order = np.argsort(accuracy, kind="stable")[:MOST_BARS]
        return Bars(
            title="Accuracy by class, worst first",
            axis="Accuracy",
            labels=[f"{self._names[place]} ({sizes[place]:,})" for place in present[order]],
            values=accuracy[order].tolist(),
        )
