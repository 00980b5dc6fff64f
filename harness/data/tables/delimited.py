"""Text tables, separated by commas, semicolons, tabs, bars or spaces."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal

from harness.data.cells import Dialect
from harness.data.tables.grid import HEAD, Layout, Line, Table, header_place, read_text, to_table
from harness.errors import DataError

_SPACES = " "
_SEPARATORS = ("\t", ";", ",", "|", _SPACES)


def read_delimited(path: Path, layout: Layout) -> Table:
    text = read_text(path, layout.encoding)
    start = text[:1_000_000]
    separator = max(_SEPARATORS, key=lambda candidate: _fit(start, candidate, layout))
    dialect = Dialect(piped=True, stores_numbers=False, points_may_group=separator == ";")
    padded = separator != _SPACES and not layout.columns
    return to_table(_lines(text, separator), layout, dialect, padded=padded)


def _lines(text: str, separator: str) -> Iterator[Line]:
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL
    if separator == _SPACES:
        text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    elif separator == "\t" and not _quotes_whole_cells(text):
        quoting = csv.QUOTE_NONE  # Most programs write TSV with no quoting at all.
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True, quoting=quoting
    )
    number = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if separator == "\t" and reader.line_num > number and any(map(_holds_rows, cells)):
                raise csv.Error("its quote runs on over what look like other rows")
            if any(cells):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"line {number} cannot be read ({error}); close each quoted cell just before "
            'the separator, and write a quote inside it as ""'
        ) from error


def _holds_rows(cell: str) -> bool:
    return "\t" in cell.partition("\n")[2]


def _quotes_whole_cells(text: str) -> bool:
    try:
        return all(True for _ in csv.reader(io.StringIO(text), delimiter="\t", strict=True))
    except csv.Error:
        return False


def _fit(text: str, separator: str, layout: Layout) -> tuple[float, ...]:
    """How well a separator explains the first rows; the greatest wins."""
    head: list[list[str]] = []
    with suppress(DataError):
        for _, cells in islice(_lines(text, separator), HEAD):
            head.append(cells)
    if not head:
        return (-1,)
    if layout.columns:
        matching = sum(len(cells) == len(layout.columns) for cells in head)
        return (matching, separator != _SPACES and len(head[0]) > 1, len(head[0]))
    place = header_place(head, layout)
    header = head[place]
    recognised = layout.recognised(header)
    if separator == _SPACES:
        # Every sentence has spaces, so they win only where nothing else explains as much.
        return (recognised, 0.5 if len(header) > 1 and not recognised else -1)
    agreeing = Counter(map(len, head[place:]))[len(header)]
    return (recognised, len(header) > 1, agreeing, len(header), separator == ",")
