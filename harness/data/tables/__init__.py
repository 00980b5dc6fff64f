"""Tables as people save them, read into texts."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from harness.data.names import find
from harness.data.tables.delimited import read_delimited
from harness.data.tables.grid import Layout, Table
from harness.data.tables.records import read_json
from harness.data.tables.workbook import read_workbook
from harness.errors import DataError

__all__ = ["SUFFIXES", "Layout", "Table", "open_table", "read_table"]

_TEXT = (".csv", ".tsv", ".txt")
_JSON = (".json", ".jsonl", ".ndjson")
_WORKBOOKS = (".xlsx", ".xlsm")
SUFFIXES = (*_TEXT, *_JSON, *_WORKBOOKS, ".parquet")


def open_table(path: Path, layout: Layout) -> Table:
    suffix = path.suffix.lower()
    try:
        if suffix == ".parquet":
            from harness.data.tables.parquet import read_parquet

            return read_parquet(path)
        if suffix in (".xls", ".ods", ".numbers"):
            raise DataError("this format is not read; save it as xlsx or CSV")
        if suffix in _WORKBOOKS:
            return read_workbook(path, layout)
        return (read_json if suffix in _JSON else read_delimited)(path, layout)
    except OSError as error:
        raise DataError(f"cannot read {path.name}: {error.strerror or error}") from error
    except DataError as error:
        raise DataError(f"{path.name}: {error}") from error


def read_table(
    path: Path,
    columns: Sequence[str] | None = None,
    encoding: str | None = None,
    expected: Sequence[str] = (),
) -> pd.DataFrame:
    """Every cell as text, with "" for an empty one.

    `columns` names those of a table with no header. `expected` names help to find the header
    under a title, and those found come back spelt as given.
    """
    frame = open_table(path, Layout(expected, columns, encoding)).frame
    return frame.rename(columns=lambda name: find(name, expected) or name)
