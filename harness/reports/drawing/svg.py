"""A chart as SVG: the same bytes for the same chart."""

import io
import warnings
from collections.abc import Mapping
from typing import assert_never

import matplotlib.style
from matplotlib.axes import Axes

from harness.records.exhibits import Bars, Chart, Curve, Distributions, Matrix, Scatter
from harness.reports.drawing import categories, points, theme
from harness.reports.tradeoff import TradeOff


def svg_of(chart: Chart | TradeOff, photos: Mapping[str, str]) -> bytes:
    svg = io.StringIO()
    with matplotlib.style.context(["default", theme.SETTINGS]), warnings.catch_warnings():
        # matplotlib warns of glyphs that its own font lacks, but the reader's browser draws them.
        warnings.simplefilter("ignore")
        figure = _axes(chart, photos).get_figure(root=True)
        assert figure is not None
        metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(svg, format="svg", metadata=metadata, dpi=144)
    lines = (line.rstrip() for line in svg.getvalue().splitlines())
    text = "\n".join(lines).replace("</style>", f"{theme.STYLE_SHEET}</style>", 1)
    return f"{text[text.index('<svg') :]}\n".encode()


def _axes(chart: Chart | TradeOff, photos: Mapping[str, str]) -> Axes:
    match chart:
        case Bars():
            return categories.bars(chart)
        case Matrix():
            return categories.matrix(chart)
        case Distributions():
            return points.distributions(chart)
        case Curve():
            return points.curve(chart)
        case Scatter():
            return points.scatter(chart, photos)
        case TradeOff():
            return points.tradeoff(chart)
    assert_never(chart)
