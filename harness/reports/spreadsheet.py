"""A run as rows, and rows as CSV in which no cell is a formula."""

import csv
import io
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from harness.records.run import Metric, RunRecord
from harness.reports.text import visible

_COLUMNS = (
    *("suite", "experiment", "model", "kind", "status", "complete"),
    *("metric", "value", "low", "high", "baseline", "change"),
)
_FORMULA = re.compile(r"\s*[=+\-@]|\t")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def metric_rows(run: RunRecord) -> list[dict[str, Any]]:
    """One row for each case and metric. A case that measured nothing keeps a row, with blanks."""
    rows = []
    for case in run.cases:
        start = (case.suite, case.experiment, case.model, case.kind, case.status, run.complete)
        ends = [(name, *_numbers(metric)) for name, metric in case.metrics.items()]
        rows += [dict(zip(_COLUMNS, start + end, strict=True)) for end in ends or [(None,) * 6]]
    return rows


def _numbers(metric: Metric) -> tuple[float | None, ...]:
    change = (metric.change.before, metric.change.delta) if metric.change else (None, None)
    return (metric.value, *(metric.interval or (None, None)), *change)


def report_csv(run: RunRecord) -> str:
    return csv_text(metric_rows(run), _COLUMNS)


def csv_text(rows: Sequence[Mapping[str, Any]], columns: Sequence[str] = ()) -> str:
    """The columns are by default those of the rows, in the order met."""
    columns = columns or list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    """A leading apostrophe makes a spreadsheet take the rest as text."""
    if not isinstance(value, str):
        return value
    # Where lists are separated by semicolons, a spreadsheet starts a cell after each one.
    pieces = re.split(r"(?<=[;\n])", visible(value))
    return "".join(f"'{piece}" if _is_formula(piece) else piece for piece in pieces)


def _is_formula(text: str) -> bool:
    plain = unicodedata.normalize("NFKC", text).lstrip('"')
    return bool(_FORMULA.match(plain)) and not _NUMBER.fullmatch(text)
