"""How every figure looks."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len, set_cell_size

from harness.reports.text import one_line

WIDTH = 6.4
"""In inches: narrow enough for its text to be read on a phone."""

PAPER, INK, RULE, BLUE = "#fffffe", "#1f2328", "#d8dee4", "#0072b2"
# Okabe and Ito's colours for colour-blind readers. Shapes and dashes repeat what they say.
_COLOURS = (BLUE, "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8c8c8c")
_MARKERS = "os^DvPX*<>"
_DASHES = ("-", "--", "-.", ":")

SETTINGS: dict[str, Any] = {
    # Real text, which the reader's browser draws with its own fonts, in any script.
    "svg.fonttype": "none",
    "svg.hashsalt": "clipcheck",
    "text.parse_math": False,
    "font.size": 11,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.facecolor": "none",
    "figure.facecolor": PAPER,
    "legend.frameon": False,
    "legend.columnspacing": 1.4,
    "grid.color": RULE,
    **dict.fromkeys(
        ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), INK
    ),
}

# A figure paints its own background, so it is legible even on a page of the other theme.
_IN_THE_DARK = {PAPER: "#0d1117", INK: "#e6edf3", RULE: "#30363d", BLUE: "#2f8fd8"}
STYLE_SHEET = (
    "text{font-family:system-ui,Helvetica,Arial,sans-serif!important}"
    "@media (prefers-color-scheme:dark){"
    + "".join(
        f'[style*="{paint}: {light}"]{{{paint}:{dark}!important}}'
        for light, dark in _IN_THE_DARK.items()
        for paint in ("fill", "stroke")
    )
    + "}"
)


def colour(series: int) -> str:
    return _COLOURS[series % len(_COLOURS)]


def marker(series: int) -> str:
    return _MARKERS[series % len(_MARKERS)]


def dashes(series: int) -> str:
    return _DASHES[series % len(_DASHES)]


def label(text: str, most: int = 60) -> str:
    """One line of at most so many columns."""
    text = one_line(text)
    return text if cell_len(text) <= most else f"{set_cell_size(text, most - 1).rstrip()}…"


def labels(names: Sequence[str], most: int) -> list[str]:
    """Labels that still tell the names apart once they are cut short."""
    names = list(map(one_line, names))
    if len(set(names)) > 1 and max(map(cell_len, names)) > most:
        agreed = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
        shared = re.sub(r"[^ /_-]*$", "", "".join(letters[0] for letters in agreed))
        if len(shared) > 4:
            names = [f"…{name.removeprefix(shared)}" for name in names]
    cut = [label(name, most) for name in names]
    if len(set(cut)) == len(set(names)):
        return cut
    return [label(f"{place}. {name}", most) for place, name in enumerate(names, 1)]


def new_axes(height: float, x_axis: str, y_axis: str = "", width: float = WIDTH) -> Axes:
    axes = Figure((width, height), layout="constrained").add_subplot()
    axes.set_xlabel(label(x_axis, 70))
    axes.set_ylabel(label(y_axis, int(height * 11)))
    return axes


def add_legend(axes: Axes, entries: list[tuple[Artist, str]], zoom: float = 1) -> None:
    """Above the plot, where it hides nothing; the figure grows to make room."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    names = labels([name for _, name in entries], 56)
    across = max(1, min(len(names), 68 // (max(map(cell_len, names)) + 8)))
    figure.set_figheight(figure.get_figheight() + 0.25 * -(-len(names) // across))
    handles = [handle for handle, _ in entries]
    figure.legend(handles, names, loc="outside upper left", ncols=across, markerscale=zoom)
