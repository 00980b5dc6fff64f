from argparse import Namespace

from harness.reports.publish import publish
from harness.reports.read import read_run
from harness.reports.write import write_reports


def main(args: Namespace) -> None:
    run = read_run(args.run)
    folder = args.publish or (args.run if args.run.is_dir() else args.run.parent)
    # A run with no outcomes is a published one, whose pages its owner may have edited.
    public = args.publish or not any(case.outcomes for case in run.cases)
    (publish if public else write_reports)(run, folder)
    print(f"Wrote {folder / 'report.md'}, with report.html and report.csv beside it.")
