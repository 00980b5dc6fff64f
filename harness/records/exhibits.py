"""Tables, charts and galleries as data, so that the reports know no kind.

Every text in them may be a user's. Kinds keep them small: at most 100 rows or bars, 30
names on the side of a matrix, 1,000 points and 48 photos.
"""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field

from harness.records.base import Record

Interval = tuple[float, float]


class Titled(Record):
    title: str


class Table(Titled):
    type: Literal["table"] = "table"
    columns: list[str]
    rows: list[list[str | int | float | None]]


class Bars(Titled):
    """One horizontal bar for each label, the first at the top."""

    type: Literal["bars"] = "bars"
    axis: str
    labels: list[str]
    values: list[float]
    intervals: list[Interval | None] = Field(default_factory=list)
    """Empty, or one for each bar."""
    marked: list[int] = Field(default_factory=list)
    """The bars that stand out."""
    marked_as: str = ""
    """What standing out means, such as "true class"."""


class Series(Record):
    name: str
    x: list[float]
    y: list[float]
    intervals: list[Interval | None] = Field(default_factory=list)
    """Empty, or one around each y."""


class Curve(Titled):
    """A line for each series."""

    type: Literal["curve"] = "curve"
    x_axis: str
    y_axis: str
    series: list[Series]
    log_x: bool = False


class Scatter(Titled):
    """A cloud of points for each series."""

    type: Literal["scatter"] = "scatter"
    x_axis: str
    y_axis: str
    series: list[Series]
    diagonal: bool = False
    """Draw y = x."""
    log: bool = False
    """Both axes are logarithmic."""
    photos: list[tuple[float, float, str]] = Field(default_factory=list)
    """Thumbnails to draw on the map: x, y and a key of the run's `thumbnails`."""


class Distributions(Titled):
    """Overlaid histograms on shared bins."""

    type: Literal["distributions"] = "distributions"
    axis: str
    edges: list[float]
    counts: dict[str, list[int]]


class Matrix(Titled):
    """A heat map."""

    type: Literal["matrix"] = "matrix"
    row_axis: str
    column_axis: str
    value_axis: str
    rows: list[str]
    columns: list[str]
    values: list[list[int]] | list[list[float]]


class Photo(Record):
    name: str
    """The sample's id."""
    caption: str = ""
    thumbnail: str | None = None
    """A key of the run's `thumbnails`; None where the sample is a text."""
    right: bool | None = None
    """A hit or a mistake, where it is either."""


class Gallery(Titled):
    """Rows of photos, each under its heading (which may be empty)."""

    type: Literal["gallery"] = "gallery"
    rows: list[tuple[str, list[Photo]]]
    mistakes: bool = False
    """The photos are mistakes, or samples that got worse."""


Chart = Bars | Curve | Scatter | Distributions | Matrix
Exhibit = Annotated[Table | Chart | Gallery, Field(discriminator="type")]


def thumbnails_in(exhibits: Iterable[Exhibit]) -> set[str]:
    keys: set[str] = set()
    for exhibit in exhibits:
        if isinstance(exhibit, Gallery):
            keys |= {photo.thumbnail for _, row in exhibit.rows for photo in row if photo.thumbnail}
        elif isinstance(exhibit, Scatter):
            keys |= {key for _, _, key in exhibit.photos}
    return keys
