import shutil
from argparse import Namespace

from harness.errors import listing
from harness.gate.runs import Difference
from harness.records.exhibits import Table
from harness.records.wording import counted, interval_text
from harness.reports.escaping import in_markdown
from harness.reports.markdown import table_markdown
from harness.reports.terminal import inert, table_text
from harness.runner.comparing import Side, compare_runs
from harness.runner.scrubbing import scrubbed
from harness.storage.atomic import write_atomically

_CHANGE = ["first", "second", "95% interval of change", "p (Holm)"]
_COLUMNS = ["case", "metric", "samples", *_CHANGE, "verdict"]


def main(args: Namespace) -> int:
    result = compare_runs(Side.named(args.first), Side.named(args.second))
    title = scrubbed(f"First: {args.first}; second: {args.second}")
    table = Table(title=title, columns=_COLUMNS, rows=list(map(_row, result.differences)))
    tested = sum(each.adjusted is not None for each in result.differences)
    verdict = f"The second is not clearly worse in {counted(tested, 'paired test')}."
    if result.worse:
        verdict = f"The second is clearly worse: {listing(result.worse)}."
    if better := result.judged("better"):
        verdict += f" It is clearly better: {listing(better)}."
    print(table_text(table, shutil.get_terminal_size((120, 24)).columns))
    print(inert("\n".join([*result.notes, verdict])))
    if args.markdown:
        parts = [f"# {in_markdown(title)}", f"**{in_markdown(verdict)}**", table_markdown(table)]
        write_atomically(
            args.markdown, "\n\n".join([*parts, *map(in_markdown, result.notes)]) + "\n"
        )
    return int(bool(result.worse))


def _row(each: Difference) -> list[str | int | float | None]:
    change = each.change
    values = (
        change.before,
        change.before + change.delta,
        interval_text(change.interval, signed=True),
    )
    p_value = None if each.adjusted is None else f"{max(each.adjusted, 1e-16):.2g}"
    return [each.case, each.name, each.samples, *values, p_value, each.verdict]
