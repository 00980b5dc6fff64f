import shutil
from argparse import Namespace

from harness.errors import listing
from harness.gate.runs import table_of
from harness.records.wording import counted
from harness.reports.escaping import in_markdown
from harness.reports.markdown import table_markdown
from harness.reports.terminal import inert, table_text
from harness.runner.comparing import Side, compare_runs
from harness.runner.scrubbing import scrubbed
from harness.storage.atomic import write_atomically


def main(args: Namespace) -> int:
    result = compare_runs(Side.named(args.first), Side.named(args.second))
    title = scrubbed(f"First: {args.first}; second: {args.second}")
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
