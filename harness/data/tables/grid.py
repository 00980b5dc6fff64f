"""From rows of cells to a table: find the header, and hold every row to it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from harness.data.cells import Dialect
from harness.data.names import folded, tidy, writable
from harness.data.rows import passed_over
from harness.errors import DataError

if TYPE_CHECKING:
    from harness.data.parquet_images import PackedImages

HEAD = 50
"""How many rows are searched for the header."""
MAX_COLUMNS = 16_384
Line = tuple[int, list[str]]
"""A row that is not empty, with its number in the file."""


@dataclass(frozen=True)
class Layout:
    """What is known of a table before it is read."""

    expected: Sequence[str] = ()
    """Names that the header is likely to hold."""
    columns: Sequence[str] | None = None
    encoding: str | None = None
    sheet: str | None = None

    def recognised(self, cells: Iterable[str]) -> int:
        return len(set(map(folded, cells)) & set(map(folded, self.expected)))


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    dialect: Dialect = field(default_factory=Dialect)
    notes: list[str] = field(default_factory=list)
    class_names: dict[str, list[str]] = field(default_factory=dict)
    images: "dict[str, PackedImages]" = field(default_factory=dict)
    """The columns that hold the images themselves."""


def read_text(path: Path, encoding: str | None = None) -> str:
    fix = "save it as UTF-8, or set the dataset's `encoding` option, such as cp1252 or utf-16"
    try:
        text = path.read_text(encoding or "utf-8").lstrip("\ufeff")
    except UnicodeError as error:
        raise DataError(f"it is not {encoding or 'UTF-8'} text; {fix}") from error
    if "\0" in text:
        raise DataError(f"it holds NUL characters; {fix}")
    return writable(text)


def width(cells: list[str]) -> int:
    """The length without trailing empty cells."""
    return next((count for count in range(len(cells), 0, -1) if cells[count - 1]), 0)


def header_place(head: list[list[str]], layout: Layout) -> int:
    """The row with the most expected names, or else the first that is as wide as most."""
    recognised = [layout.recognised(cells) for cells in head]
    if max(recognised):
        return recognised.index(max(recognised))
    widths = [width(cells) for cells in head]
    counts = Counter(widths)
    usual = max(counts, key=lambda size: (counts[size], size))
    return next(place for place, size in enumerate(widths) if size >= usual)


def to_table(lines: Iterable[Line], layout: Layout, dialect: Dialect, *, padded: bool) -> Table:
    """`padded` says that a row may leave out its last cells without shifting the others."""
    rest = iter(lines)
    head = list(islice(rest, HEAD))
    if not head:
        raise DataError("it is empty")
    titles: list[Line] = []
    if layout.columns:
        header = list(layout.columns)
        repeats_header = list(map(folded, head[0][1])) == list(map(folded, header))
        body = head[repeats_header:]
    else:
        place = header_place([cells for _, cells in head], layout)
        titles, header, body = head[:place], head[place][1], head[place + 1 :]
        if all(cell.replace(".", "", 1).isdigit() for cell in header):
            raise DataError("it starts with numbers, not a header; name its columns with `columns`")
    if (size := len(header)) > MAX_COLUMNS:
        raise DataError(f"it has more than the limit of {MAX_COLUMNS:,} columns")
    columns: list[list[str]] = [[] for _ in header]
    for number, cells in chain(body, rest):
        if len(cells) != size:
            if width(cells) > size or (len(cells) < size and not padded):
                raise DataError(
                    f"line {number} has {width(cells)} cells, but there are {size} columns "
                    f"({', '.join(header)[:200]}); quote a cell that holds the separator"
                )
            cells = (cells + [""] * size)[:size]
        for column, cell in zip(columns, cells, strict=True):
            column.append(cell)
    named: dict[str, list[str]] = {}
    seen = set()
    for place, (name, column) in enumerate(zip(header, columns, strict=True), 1):
        if name or any(column):
            name = tidy(name) or f"column {place}"
            if folded(name) in seen:
                raise DataError(
                    f"two columns are named {name!r}; rename one, "
                    "or give `columns` if the table has no header"
                )
            seen.add(folded(name))
            named[name] = column
    above = [repr(" ".join(filter(None, cells))[:60]) for _, cells in titles]
    notes = passed_over(above, "line", "above the table's header")
    return Table(pd.DataFrame(named, dtype=str), dialect, notes)
