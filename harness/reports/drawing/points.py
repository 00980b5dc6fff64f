"""Charts on two numeric axes."""

import base64
import io
from collections.abc import Mapping

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgba
from matplotlib.offsetbox import AnnotationBbox, OffsetImage
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from PIL import Image

from harness.records.exhibits import Curve, Distributions, Scatter
from harness.reports.drawing.theme import (
    INK,
    PAPER,
    add_legend,
    colour,
    dashes,
    label,
    marker,
    new_axes,
)
from harness.reports.tradeoff import TradeOff

_PLAIN = FuncFormatter(lambda value, _: f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}")
_PHOTO_POINTS = 34
_MOST_IN_LEGEND = 30


def distributions(chart: Distributions) -> Axes:
    axes = new_axes(3, chart.axis, "Samples")
    entries: list[tuple[Artist, str]] = []
    for i, (name, counts) in enumerate(chart.counts.items()):
        steps = axes.stairs(counts, chart.edges, fill=True, ls=dashes(i), lw=1.6)
        steps.set(facecolor=to_rgba(colour(i), 0.35), edgecolor=colour(i))
        entries.append((steps, name))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.locator_params(axis="x", nbins=7)
    axes.grid(axis="y")
    if len(entries) > 1:
        add_legend(axes, entries)
    return axes


def curve(chart: Curve) -> Axes:
    axes = new_axes(3.3, chart.x_axis, chart.y_axis)
    entries: list[tuple[Artist, str]] = []
    for i, series in enumerate(chart.series):
        shape = marker(i) if len(series.x) <= 25 else ""
        (line,) = axes.plot(series.x, series.y, color=colour(i), marker=shape, ls=dashes(i))
        entries.append((line, series.name))
        if spans := [(x, *s) for x, s in zip(series.x, series.intervals, strict=False) if s]:
            at, lows, highs = zip(*spans, strict=True)
            axes.fill_between(at, lows, highs, color=colour(i), alpha=0.16, lw=0)
    xs = sorted({x for series in chart.series for x in series.x})
    if chart.log_x:
        axes.set_xscale("log")
        _plain_logarithmic(axes.xaxis)
    # The places measured make the best ticks, if they stand apart.
    places = np.log(xs) if chart.log_x else np.array(xs)
    if len(xs) == 1 or (xs and np.diff(places).min() > np.ptp(places) / 13):
        axes.set_xticks(xs, [_PLAIN(x) for x in xs])
    axes.grid(axis="y")
    if entries:
        add_legend(axes, entries)
    return axes


def scatter(chart: Scatter, photos: Mapping[str, str]) -> Axes:
    axes = new_axes(4.8 if photos else 4, chart.x_axis, chart.y_axis)
    size = 6 if sum(len(series.x) for series in chart.series) <= 100 else 4
    entries: list[tuple[Artist, str]] = []
    for i, series in enumerate(chart.series):
        (dots,) = axes.plot(
            series.x, series.y, marker(i), color=colour(i), markersize=size, alpha=0.75, mew=0
        )
        entries.append((dots, series.name))
    if chart.log:
        axes.set(xscale="log", yscale="log")
        _plain_logarithmic(axes.xaxis)
        _plain_logarithmic(axes.yaxis)
    else:
        axes.locator_params(axis="x", nbins=6)
    if chart.diagonal:
        lows, highs = zip(axes.get_xlim(), axes.get_ylim(), strict=True)
        ends = min(lows), max(highs)
        axes.plot(ends, ends, color=INK, linewidth=0.8, linestyle="--")
        axes.set(xlim=ends, ylim=ends)
    for x, y, key in chart.photos:
        if key in photos:
            axes.margins(0.08)
            axes.add_artist(_photo(photos[key], x, y))
    if 1 < len(entries) <= _MOST_IN_LEGEND:
        add_legend(axes, entries, zoom=8 / size)
    return axes


def tradeoff(chart: TradeOff) -> Axes:
    axes = new_axes(3.6, "Images per second", chart.quality_axis)
    entries: list[tuple[Artist, str]] = []
    for i, model in enumerate(chart.contenders):
        if model.quality.interval:
            axes.vlines(model.speed, *model.quality.interval, color=colour(i), linewidth=1.4)
        (dot,) = axes.plot(model.speed, model.quality.value, marker(i), ms=10, mew=2)
        dot.set(color=colour(i), markerfacecolor=colour(i) if model.tuned else PAPER)
        path = "tuned path" if model.tuned else "not tuned"
        entries.append((dot, f"{label(model.name, 40)} ({path})"))
    axes.set_xlim(0, 1.1 * max(model.speed for model in chart.contenders))
    axes.margins(y=0.12)
    axes.grid()
    add_legend(axes, entries)
    return axes


def _plain_logarithmic(axis: Axis) -> None:
    """matplotlib's own labels for these are mathematics, which is switched off."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
    axis.set_major_formatter(_PLAIN)
    axis.set_minor_locator(NullLocator())


def _photo(encoded: str, x: float, y: float) -> AnnotationBbox:
    image = Image.open(io.BytesIO(base64.b64decode(encoded))).convert("RGB")
    box = OffsetImage(np.asarray(image), zoom=_PHOTO_POINTS / max(image.size))
    return AnnotationBbox(box, (x, y), pad=0.05, bboxprops={"edgecolor": PAPER, "facecolor": PAPER})
