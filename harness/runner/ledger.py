"""Gathering the cases of a run into its record, and writing the run's files."""

import os
import platform
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from harness.errors import ClipcheckError, listing
from harness.gate.files import BaselineFile, suites_with_baselines
from harness.records.run import Environment, RunRecord, SuiteRecord, Verdict
from harness.records.wording import counted
from harness.reports.write import write_reports
from harness.runner.privacy import Scrubber
from harness.runner.result import CaseResult
from harness.runner.settings import Settings
from harness.storage.atomic import write_atomically
from harness.storage.hashing import digest, versions
from harness.storage.machine import hardware
from harness.suite.model import Suite
from harness.suite.naming import suite_name

_LIBRARIES = (
    *("clipcheck", "torch", "transformers", "sentence-transformers", "open-clip-torch"),
    *("onnxruntime", "pillow", "numpy", "scipy", "scikit-learn", "pytest"),
)


def mark_incomplete(settings: Settings) -> None:
    """From here on, no earlier green report stands."""
    write_reports(RunRecord(complete=False), settings.latest)


class Ledger:
    def __init__(self, settings: Settings, root: Path, command: str) -> None:
        self._settings, self._root, self._command = settings, root, command
        self.results: dict[str, CaseResult] = {}
        """By case id."""
        self.problems: list[str] = []

    def finish(
        self, suites: Sequence[Suite], selected: Collection[str], complete: bool = True
    ) -> RunRecord:
        """Store the baselines, if asked, and write the reports."""
        cases = [case for suite in suites for case in suite.cases]
        results = [self.results[case.id] for case in cases if case.id in self.results]
        counts = Counter(result.record.status for result in results)
        verdict = Verdict(
            counts=dict(counts),
            deselected=[case.id for case in cases if case.id not in selected],
            not_reached=[c.id for c in cases if c.id in selected and c.id not in self.results],
            problems=list(dict.fromkeys(self.problems)),
        )
        if not verdict.problems and counts.total() == counts["skipped"]:
            reason = "every case was skipped" if counts else "no case ran"
            verdict.problems.append(f"nothing was measured: {reason}")
        if complete:
            self._tend_baselines(suites, verdict)
        faults = counts["failed"] or counts["error"] or verdict.problems or verdict.not_reached
        verdict.passed = complete and not faults

        self._write_beside(results)
        scrubber = Scrubber()
        environment = Environment(
            command=scrubber.text(self._command),
            platform=f"{platform.system()} {platform.machine()}",
            hardware=hardware(),
            versions={"python": platform.python_version()} | versions(*_LIBRARIES),
        )
        shown = {"title", "description", "publish_photos"}
        run = RunRecord(
            complete=complete,
            verdict=scrubber.record(verdict),
            suites=[
                scrubber.record(
                    SuiteRecord(path=suite.name, **suite.spec.model_dump(include=shown))
                )
                for suite in suites
            ],
            cases=[result.record for result in results],
            environment=environment,
            thumbnails=dict(sorted(item for each in results for item in each.thumbnails.items())),
        )
        write_reports(run, self._settings.latest)
        return run

    def _tend_baselines(self, suites: Sequence[Suite], verdict: Verdict) -> None:
        for suite in suites:
            try:
                verdict.notes += self._tend_baseline(suite)
            except ClipcheckError as error:
                if self._settings.update_baseline:
                    verdict.problems.append(str(error))
        names = {suite.name for suite in suites}
        stored = suites_with_baselines(self._settings.baselines)
        gone = [name for name in stored if name not in names and not (self._root / name).exists()]
        if gone:
            verdict.notes.append(f"Baselines whose suite is gone: {listing(gone)}.")
        for suite in suites:
            if suite.name not in stored and suite.spec.baseline is None:
                verdict.problems += self._mislaid(suite, gone)

    def _mislaid(self, suite: Suite, gone: list[str]) -> Iterator[str]:
        """A suite that does not ask for a baseline must not slip the one that it has."""
        for name in gone:
            if Path(name).name == suite.path.name:
                yield (
                    f"{suite.name} was not compared with the baseline of {name}, which is gone; "
                    "if the suite has moved, move its baseline too, and otherwise delete that"
                )
        by_default = self._settings.results.absolute() == Path("results").absolute()
        for above in Path.cwd().parents if by_default else ():
            file = BaselineFile(above / "results/baselines", suite_name(suite.path, above))
            if above in suite.path.parents and file.path.exists():
                yield (
                    f"{suite.name} was not compared with its baseline; run it from "
                    f"{os.path.relpath(above)}, where results/baselines is"
                )

    def _tend_baseline(self, suite: Suite) -> list[str]:
        file = BaselineFile(self._settings.baselines, suite.name)
        stored = file.read().keys()
        gated = [case for case in suite.cases if case.baseline_settings(stored, updating=True)]
        gone = sorted(stored - {case.name for case in gated})
        snapshots = {
            case.name: result.snapshot
            for case in gated
            if (result := self.results.get(case.id)) and result.snapshot
        }
        notes = []
        whole = bool(snapshots) and len(snapshots) == len(gated)
        if snapshots:
            file.update(snapshots, drop=gone if whole else ())
            notes.append(
                f"Stored the baseline of {counted(len(snapshots), 'case')}; "
                f"commit {self._settings.baselines}."
            )
            if not all(case.baseline_settings((), updating=False) for case in gated):
                notes.append(
                    f"{suite.name} is compared with it from now on. Add 'baseline: true' to the "
                    "suite, so that it also fails if the baseline is lost."
                )
        elif self._settings.update_baseline:
            notes.append(f"No baseline of {suite.name} was stored.")
        if gone:
            what = "Removed the baselines" if whole else "Baselines"
            notes.append(f"{what} of {suite.name} whose case is gone: {listing(gone, 50)}.")
        return notes

    def _write_beside(self, results: list[CaseResult]) -> None:
        """The outcomes and the axes, in place of those of the last run."""
        latest, written, stems = self._settings.latest, set(), set()
        for result in results:
            record = result.record
            stem = re.sub(r"[^\w.-]+", "_", f"{record.experiment}.{record.model}")[:60].lstrip(".")
            if stem.casefold() in stems:
                stem += "." + digest(f"{record.suite}::{record.name}".encode())[:8]
            stems.add(stem.casefold())
            if result.outcomes:
                record.outcomes = f"outcomes/{stem}.parquet"
                write_atomically(latest / record.outcomes, result.outcomes)
                written.add(latest / record.outcomes)
            if result.axis:
                axis = f"axes/{stem}.json"
                write_atomically(latest / axis, result.axis.model_dump_json())
                written.add(latest / axis)
                record.notes.append(
                    f"For clipcheck score, the run's own folder has this axis as {axis}."
                )
        for file in [*latest.glob("outcomes/*.parquet"), *latest.glob("axes/*.json")]:
            if file not in written:
                file.unlink(missing_ok=True)
