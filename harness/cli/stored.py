"""`clipcheck compare` and `report`, which read stored runs."""

import shutil
from argparse import Namespace

from harness.errors import listing
from harness.gate.runs import table_of
from harness.records.wording import counted
from harness.reports.escaping import in_markdown
from harness.reports.markdown import table_markdown
from harness.reports.terminal import inert, table_text
from harness.reports.write import publish, read_run, write_reports
from harness.runner.comparing import Side, compare_runs
from harness.runner.privacy import Scrubber
from harness.storage.atomic import write_atomically


def compare(args: Namespace) -> int:
    result = compare_runs(Side.named(args.first), Side.named(args.second))
    title = Scrubber().text(f"First: {args.first}; second: {args.second}")
    table = table_of(title, result.differences)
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


def report(args: Namespace) -> None:
    run = read_run(args.run)
    folder = args.publish or (args.run if args.run.is_dir() else args.run.parent)
    # A run with no outcomes is a published one, whose pages its owner may have edited.
    public = args.publish or not any(case.outcomes for case in run.cases)
    (publish if public else write_reports)(run, folder)
    print(f"Wrote {folder / 'report.md'}, with report.html and report.csv beside it.")
