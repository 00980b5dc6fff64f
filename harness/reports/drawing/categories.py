"""Charts whose axes are lists of names. They grow, so that every name stays readable."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from harness.records.exhibits import Bars, Matrix
from harness.records.wording import number
from harness.reports.drawing.theme import (
    INK,
    WIDTH,
    add_legend,
    colour,
    label,
    labels,
    new_axes,
)

_HEAT = "#1279d6"
_INCHES_PER_POINT_AND_COLUMN = 0.0078


def bars(chart: Bars) -> Axes:
    count = len(chart.labels)
    pitch, size = (0.28, 11) if count <= 25 else (0.18, 9.5)
    axes = new_axes(0.8 + pitch * count, chart.axis)
    places = range(count)
    colours = [colour(place in chart.marked) for place in places]
    axes.barh(places, chart.values, height=0.7, color=colours)
    spans = [(place, *span) for place, span in enumerate(chart.intervals) if span]
    if spans:
        rows, lows, highs = zip(*spans, strict=True)
        axes.hlines(rows, lows, highs, color=INK, linewidth=1.2)
    axes.set_yticks(places, labels(chart.labels, 34), fontsize=size)
    axes.set_ylim(count - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="x")
    for place, value in enumerate(chart.values):
        beside = axes.get_yaxis_transform()
        axes.text(1.02, place, number(value), transform=beside, va="center_baseline", size=size)
    if chart.marked and chart.marked_as:
        add_legend(axes, [(Patch(color=colour(1)), chart.marked_as)])
    return axes


def matrix(chart: Matrix) -> Axes:
    values = np.array(chart.values).reshape(len(chart.rows), len(chart.columns))
    size = 10.5 if max(values.shape) <= 12 else 9
    rows, columns = labels(chart.rows, 28), labels(chart.columns, 28)
    left, below = (
        max(map(cell_len, names)) * size * _INCHES_PER_POINT_AND_COLUMN for names in (rows, columns)
    )
    pitch = max(size / 64, min(0.7, (WIDTH - 1.6 - left) / len(columns)))
    upright = below > pitch
    axes = new_axes(
        max(2.6, 0.6 + pitch * len(rows) + (below if upright else 0.2)),
        chart.column_axis,
        chart.row_axis,
        width=1.6 + left + max(pitch * len(columns), 2),
    )
    counts = values.dtype.kind == "i"
    scale = Normalize(min(0, values.min()) if counts else values.min(), values.max())
    shades = np.ma.masked_equal(values, 0) if counts else values
    # From clear to blue suits both themes. One mistake among hundreds of hits must still show.
    faintest = to_rgba(_HEAT, 0.2 if counts else 0.04)
    palette = LinearSegmentedColormap.from_list("shades", [faintest, to_rgba(_HEAT)])
    image = axes.imshow(shades, cmap=palette, norm=scale, interpolation="none", aspect="auto")
    axes.set_yticks(range(len(rows)), rows, fontsize=size)
    axes.set_xticks(range(len(columns)), columns, fontsize=size)
    for name in axes.get_xticklabels() if upright else []:
        name.set(rotation=90, rotation_mode="anchor", ha="right", va="center")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)

    texts = np.vectorize(str if counts else "{:.2f}".format)(values)
    cell_size = min(size, pitch / (0.0095 * max(2, *map(len, texts.flat))))
    if cell_size >= 7:
        for row, column in np.argwhere((values != 0) | (not counts)):
            ink = "#ffffff" if scale(values[row, column]) > 0.7 else INK
            style = {"color": ink, "fontsize": cell_size, "ha": "center", "va": "center_baseline"}
            axes.text(column, row, texts[row, column], style, in_layout=False)
    key = axes.figure.colorbar(
        image, ax=axes, aspect=30, pad=0.02, ticks=MaxNLocator(5, integer=counts)
    )
    key.set_label(label(chart.value_axis, 30))
    key.ax.spines[:].set_visible(False)
    return axes
