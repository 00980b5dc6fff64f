"""Text for a terminal, or for a CI log."""

import io
import re

from rich.console import Console, RenderableType
from rich.table import Table as RichTable
from rich.text import Text

from harness.records.exhibits import Table
from harness.records.run import CaseRecord, RunRecord
from harness.records.wording import interval_text, number
from harness.reports.blocks import Grid
from harness.reports.text import cell_text, one_line, visible
from harness.reports.verdict import Tone, change_text, headline, outcome, tally

_COLOURS: dict[Tone, str] = {
    "passed": "green",
    "measured": "cyan",
    "failed": "red",
    "error": "red",
    "skipped": "yellow",
    "incomplete": "yellow",
}
_INTERVAL = "95% interval"
# A CI runner obeys "::command::" at the start of a line and "##[command]" anywhere in one.
_COMMAND = re.compile(r"^[^\S\n]*(?=::)|##(?:vso)?(?=\[)", re.MULTILINE)


def inert(text: str) -> str:
    """The text, with no escape sequence for a terminal and no command for a CI runner."""
    return _without_commands(visible(text))


def _without_commands(text: str) -> str:
    return _COMMAND.sub(r"\g<0>\\", text)


def table_text(table: Table, width: int) -> str:
    rows = [[Text(one_line(cell_text(value))) for value in row] for row in table.rows]
    title = [Text(visible(table.title))] if table.title else []
    numeric = [table.columns[i] for i in Grid.of(table).numeric]
    return _rendered([*title, _table(table.columns, rows, numeric)], width, colour=False)


def summary(run: RunRecord, width: int, colour: bool) -> str:
    """The table of results that ends a run, and the verdict."""
    parts: list[RenderableType] = []
    suites = list(dict.fromkeys(case.suite for case in run.cases))
    for suite in suites:
        if len(suites) > 1:
            parts.append(Text(one_line(suite), style="bold"))
        cases = sorted((c for c in run.cases if c.suite == suite), key=lambda case: case.line)
        parts += [_results(cases, width), Text()]
    parts += [Text(visible(remark)) for remark in (*run.verdict.notes, *run.verdict.problems)]
    tone = outcome(run)
    parts.append(
        Text.assemble((f"{tone.capitalize()}.", f"bold {_COLOURS[tone]}"), " ", tally(run))
    )
    return _rendered(parts, width, colour)


def _results(cases: list[CaseRecord], width: int) -> RichTable:
    names = ["case", "status", "metric", "value", _INTERVAL, "change"]
    cells = zip(names, zip(*map(_row, cases), strict=True), strict=True)
    columns = {name: column for name, column in cells if any(column)}

    def fits(gap: int) -> bool:
        widths = [max(len(name), *(c.cell_len for c in column)) for name, column in columns.items()]
        return sum(widths) + gap * (len(widths) - 1) <= width

    if not fits(gap=1):  # Whole names matter more than intervals, which the report has.
        columns.pop(_INTERVAL, None)
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    table = _table(list(columns), rows, numeric=["value", "change"])
    table.padding = (0, 2 if fits(gap=2) else 1, 0, 0)
    for name, column in zip(columns, table.columns, strict=True):
        column.no_wrap = name not in ("case", "metric")
    return table


def _row(case: CaseRecord) -> list[Text]:
    numbers = ["", "", "", ""]
    if metric := headline(case):
        name = one_line(case.headline or "")
        numbers = [name, number(metric.value), interval_text(metric.interval), change_text(metric)]
    status = Text(case.status, style=_COLOURS[case.status])
    return [Text(one_line(case.name)), status, *map(Text, numbers)]


def _table(columns: list[str], rows: list[list[Text]], numeric: list[str]) -> RichTable:
    table = RichTable(box=None, pad_edge=False, padding=(0, 2, 0, 0), header_style="bold")
    for name in columns:
        table.add_column(
            Text(one_line(name)), justify="right" if name in numeric else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*row)
    return table


def _rendered(parts: list[RenderableType], width: int, colour: bool) -> str:
    text = io.StringIO()
    console = Console(
        file=text,
        width=width,
        height=25,  # Without a height, rich takes a dumb terminal to be 80 wide.
        force_terminal=colour,
        force_jupyter=False,
        legacy_windows=False,
        color_system="standard" if colour else None,
    )
    for part in parts:
        console.print(part)
    # Wrapping can bring "::" to the start of a line, so commands are disarmed last.
    return _without_commands("\n".join(line.rstrip() for line in text.getvalue().splitlines()))
