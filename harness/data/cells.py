"""Every cell is text. A list is kept as JSON, and a number as it was typed."""

import datetime
import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.data.names import folded, tidy, writable
from harness.errors import DataError


@dataclass(frozen=True)
class Dialect:
    """How a table writes lists and numbers."""

    piped: bool = False
    """It has no lists of its own, so `a|b` is one."""
    stores_numbers: bool = True
    """A cell may have been a true number, which is written with a point wherever it was saved."""
    decimal: str | None = None
    """The decimal mark that the user declared."""
    points_may_group: bool = False
    """It was saved where `1.250` may mean 1250."""


def cell_text(value: object) -> str:
    match value:
        case str():
            return writable(value.strip())
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return "" if math.isnan(value) else repr(value).removesuffix(".0")
        case list() | tuple():
            return list_text([cell_text(item) for item in value])
        case dict():
            return writable(json.dumps(value, ensure_ascii=False, default=str))
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
    return str(value)


def list_text(items: list[str]) -> str:
    return json.dumps(items, ensure_ascii=False) if any(items) else ""


def cell_items(cell: str, separator: str | None = None) -> list[str]:
    """The items of a JSON list, or else of the text between separators."""
    parts = cell.split(separator) if separator else [cell]
    if cell.startswith("[") and cell.endswith("]"):
        try:
            items = json.loads(cell, parse_int=str, parse_float=str)
        except (ValueError, RecursionError):
            items = [None]
        if all(isinstance(item, str) for item in items):
            parts = items
    return [text for part in parts if (text := cell_text(part))]


def converted(cells: "pd.Series[str]", convert: Callable[[str], str] = str) -> list[str]:
    """Each distinct cell is converted, and held, once."""
    codes, distinct = pd.factorize(cells)
    results = np.array([convert(cell) for cell in distinct.tolist()], dtype=object)
    texts: list[str] = results[codes].tolist()
    return texts


def records_frame(records: Iterable[Mapping[str, object]]) -> pd.DataFrame:
    """A table with a column for each key; keys that differ in case or spaces are one."""
    spellings: dict[str, str] = {}
    names: dict[str, str] = {}
    rows = []
    for number, record in enumerate(records, 1):
        for key in record:
            if key not in names:
                names[key] = spellings.setdefault(folded(key), tidy(writable(key)))
        rows.append({names[key]: cell_text(value) for key, value in record.items()})
        if len(rows[-1]) < len(record):
            raise DataError(f"record {number} has two keys that differ only in case or spaces")
    columns = {name: [row.get(name, "") for row in rows] for name in spellings.values()}
    return pd.DataFrame(columns, index=pd.RangeIndex(len(rows)), dtype=str)
