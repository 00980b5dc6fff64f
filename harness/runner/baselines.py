"""What a finished run does with the stored baselines, and says of them."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from harness.errors import ClipcheckError, listing
from harness.gate.files import BaselineFile, suites_with_baselines
from harness.records.run import Verdict
from harness.records.wording import counted
from harness.runner.result import CaseResult
from harness.runner.settings import Settings
from harness.suite.cases import Suite
from harness.suite.naming import suite_name


def tend_baselines(
    suites: Sequence[Suite], results: Mapping[str, CaseResult], settings: Settings, verdict: Verdict
) -> None:
    for suite in suites:
        try:
            verdict.notes += _store(suite, results, settings)
        except ClipcheckError as error:
            if settings.update_baseline:
                verdict.problems.append(str(error))
    stored = suites_with_baselines(settings.baselines)
    gone = [name for name in stored if not any((suite.root / name).exists() for suite in suites)]
    if gone and suites:
        verdict.notes.append(f"Baselines whose suite is gone: {listing(gone)}.")
    for suite in suites:
        if suite.name not in stored and suite.spec.baseline is None:
            verdict.problems += _mislaid(suite, gone, settings)


def _store(suite: Suite, results: Mapping[str, CaseResult], settings: Settings) -> Iterator[str]:
    file = BaselineFile(settings.baselines, suite.name)
    stored = file.read().keys()
    gated = [case for case in suite.cases if case.baseline_settings(stored, updating=True)]
    gone = sorted(stored - {case.name for case in gated})
    snapshots = {
        case.name: result.snapshot
        for case in gated
        if (result := results.get(case.id)) and result.snapshot
    }
    whole = bool(snapshots) and len(snapshots) == len(gated)
    if snapshots:
        file.update(snapshots, drop=gone if whole else ())
        count = counted(len(snapshots), "case")
        yield f"Stored the baseline of {count}; commit {settings.baselines}."
        if not all(case.baseline_settings((), updating=False) for case in gated):
            yield (
                f"{suite.name} is compared with it from now on. Add 'baseline: true' to the "
                "suite, so that it also fails if the baseline is lost."
            )
    elif settings.update_baseline:
        yield f"No baseline of {suite.name} was stored."
    if gone:
        what = "Removed the baselines" if whole else "Baselines"
        yield f"{what} of {suite.name} whose case is gone: {listing(gone, 50)}."


def _mislaid(suite: Suite, gone: list[str], settings: Settings) -> Iterator[str]:
    """A suite that does not ask for a baseline must not slip the one that it has."""
    for name in gone:
        cases: Collection[str] = ()
        with suppress(ClipcheckError):
            cases = BaselineFile(settings.baselines, name).read()
        if Path(name).name == suite.path.name or any(case.name in cases for case in suite.cases):
            yield (
                f"{suite.name} was not compared with the baseline of {name}, which is gone; "
                "if the suite has moved or been renamed, move its baseline too, "
                "and otherwise delete that"
            )
    by_default = os.path.relpath(settings.results) == "results"
    for above in Path.cwd().parents if by_default else ():
        file = BaselineFile(above / "results/baselines", suite_name(suite.path, above))
        if above in suite.path.parents and file.path.exists():
            yield (
                f"{suite.name} was not compared with its baseline; run it from "
                f"{os.path.relpath(above)}, where results/baselines is"
            )
