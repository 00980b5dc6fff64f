"""Excel workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from harness.data.cells import Dialect, cell_text
from harness.data.names import find
from harness.data.rows import passed_over
from harness.data.tables.grid import HEAD, Layout, Line, Table, to_table, width
from harness.errors import DataError, suggestion
from harness.storage.archives import check_unpacked_size


def read_workbook(path: Path, layout: Layout) -> Table:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as zipped:
            check_unpacked_size(sum(entry.file_size for entry in zipped.infolist()), path)
        with warnings.catch_warnings(action="ignore"):  # Of styles and extensions that it skips.
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
            with closing(book):
                return _read_sheet({sheet.title: sheet for sheet in book.worksheets}, layout)
    except DataError:
        raise
    except Exception as error:  # openpyxl raises nearly anything on a damaged file.
        raise DataError(f"it is not a readable xlsx workbook ({error})") from error


def _read_sheet(sheets: dict[str, Any], layout: Layout) -> Table:
    others: list[str] = []
    if layout.sheet:
        if (title := find(layout.sheet, sheets)) is None:
            raise DataError(f"it has no sheet {layout.sheet!r}{suggestion(layout.sheet, sheets)}")
    else:
        fits = {
            title: max(layout.recognised(cells) for _, cells in head)
            for title, sheet in sheets.items()
            if sheet.sheet_state == "visible" and (head := list(islice(_lines(sheet), HEAD)))
        }
        if not fits:
            raise DataError("it is empty")
        title = max(fits, key=fits.__getitem__)
        others = [repr(other) for other in fits if other != title]
    lines = list(_lines(sheets[title]))
    if lines and not layout.columns:
        # A remark to the right of the table is a column with no name, not a shifted row.
        widest = max(len(cells) for _, cells in lines)
        lines[:HEAD] = [(row, cells + [""] * (widest - len(cells))) for row, cells in lines[:HEAD]]
    table = to_table(lines, layout, Dialect(piped=True), padded=True)
    return replace(table, notes=table.notes + passed_over(others, "sheet", f"beside {title!r}"))


def _lines(sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # Some programs record too small a range, which would drop rows.
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [_shown(cell) for cell in row]
        if any(cells):
            yield number, cells[: width(cells)]


def _shown(cell: Any) -> str:
    """The value, with the leading zeros that a format such as `000` shows."""
    text = cell_text(cell.value)
    if cell.data_type == "n" and text.isdigit() and re.fullmatch("00+", cell.number_format):
        return text.zfill(len(cell.number_format))
    return text
