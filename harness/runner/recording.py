"""Gathering the cases of a run into its record, and writing the run's files."""

import platform
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from harness.records.run import Environment, RunRecord, SuiteRecord, Verdict
from harness.reports.write import write_reports
from harness.runner.baselines import tend_baselines
from harness.runner.result import CaseResult
from harness.runner.scrubbing import scrubbed
from harness.runner.settings import Settings
from harness.storage.atomic import write_atomically
from harness.storage.hashing import digest, versions
from harness.storage.machine import hardware
from harness.suite.cases import Suite

_LIBRARIES = (
    *("clipcheck", "torch", "transformers", "sentence-transformers", "open-clip-torch"),
    *("onnxruntime", "pillow", "numpy", "scipy", "scikit-learn", "pytest"),
)


def mark_incomplete(settings: Settings) -> None:
    """From here on, no earlier green report stands."""
    write_reports(RunRecord(complete=False), settings.latest)
    if not (ignore := settings.latest / ".gitignore").exists():
        write_atomically(
            ignore, "# It holds thumbnails; share it with: clipcheck report --publish\n*\n"
        )


def record_run(
    suites: Sequence[Suite],
    selected: Mapping[str, CaseResult | None],
    settings: Settings,
    command: str,
    faults: Sequence[str] = (),
) -> RunRecord:
    """Store the baselines, if asked, and write the reports.

    `selected` has each case that was to run, by id. With `faults`, the run is incomplete.
    """
    ids = [case.id for suite in suites for case in suite.cases]
    results = {id: result for id in ids if (result := selected.get(id))}
    counts = Counter(result.record.status for result in results.values())
    verdict = Verdict(
        counts=dict(counts),
        deselected=[id for id in ids if id not in selected],
        not_reached=[id for id in ids if id in selected and id not in results],
        problems=list(dict.fromkeys(faults)),
        notes=list(dict.fromkeys(doubt for suite in suites for doubt in suite.doubts())),
    )
    if not faults:
        if counts.total() == counts["skipped"]:
            reason = "every case was skipped" if counts else "no case ran"
            verdict.problems.append(f"nothing was measured: {reason}")
        tend_baselines(suites, results, settings, verdict)
    verdict.passed = not (
        counts["failed"] or counts["error"] or verdict.problems or verdict.not_reached
    )

    _write_beside(results.values(), settings.latest)
    shown = {"title", "description", "publish_photos"}
    run = RunRecord(
        complete=not faults,
        verdict=scrubbed(verdict),
        suites=[
            scrubbed(SuiteRecord(path=suite.name, **suite.spec.model_dump(include=shown)))
            for suite in suites
        ],
        cases=[result.record for result in results.values()],
        environment=Environment(
            command=scrubbed(command),
            platform=f"{platform.system()} {platform.machine()}",
            hardware=hardware(),
            versions={"python": platform.python_version()} | versions(*_LIBRARIES),
        ),
        thumbnails=dict(sorted(pair for r in results.values() for pair in r.thumbnails.items())),
    )
    write_reports(run, settings.latest)
    return run


def _write_beside(results: Iterable[CaseResult], latest: Path) -> None:
    """The outcomes and the axes, in place of those of the last run."""
    files: dict[str, bytes | str] = {}
    stems = set()
    for result in results:
        record = result.record
        stem = re.sub(r"[^\w.-]+", "_", f"{record.experiment}.{record.model}")[:60].lstrip(".")
        if stem.casefold() in stems:
            stem += "." + digest(f"{record.suite}::{record.name}".encode())[:8]
        stems.add(stem.casefold())
        if result.outcomes:
            record.outcomes = f"outcomes/{stem}.parquet"
            files[record.outcomes] = result.outcomes
        if result.axis:
            files[axis := f"axes/{stem}.json"] = result.axis.model_dump_json()
            record.notes.append(
                f"For clipcheck score, the run's own folder has this axis as {axis}."
            )
    for file in [*latest.glob("outcomes/*.parquet"), *latest.glob("axes/*.json")]:
        file.unlink(missing_ok=True)
    for name, content in files.items():
        write_atomically(latest / name, content)
