"""Finding the cases of two stored runs that belong together, and comparing them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from harness.errors import ClipcheckError, listing, suggestion
from harness.gate.runs import Difference, correct, differences
from harness.records.outcomes import Outcomes
from harness.records.run import CaseRecord, RunRecord
from harness.reports.read import read_run
from harness.runner.result import from_parquet


@dataclass(frozen=True)
class Side:
    folder: Path
    run: RunRecord
    cases: list[CaseRecord]

    @classmethod
    def named(cls, typed: str) -> Self:
        """From RUN[:MODEL], where RUN is a report.json, its folder, or a results folder."""
        place, _, model = typed.rpartition(":")
        if Path(typed).exists() or not place:
            place, model = typed, ""
        path = Path(place)
        if not (path / "report.json").exists() and (path / "latest").is_dir():
            path /= "latest"
        if not path.exists():
            raise ClipcheckError(
                f"there is no run at {place}; a model of the last run is results:{typed}"
            )
        run = read_run(path)
        if not run.complete:
            raise ClipcheckError(f"the run in {place} did not finish")
        models = [case.model for case in run.cases]
        if model and model not in models:
            raise ClipcheckError(f"{place} has no model {model!r}{suggestion(model, models)}")
        cases = [case for case in run.cases if model in ("", case.model)]
        return cls(path if path.is_dir() else path.parent, run, cases)

    def outcomes(self, case: CaseRecord) -> Outcomes | None:
        if not any(metric.formula for metric in case.metrics.values()):
            return None
        try:
            return from_parquet((self.folder / str(case.outcomes)).read_bytes())
        except (OSError, ValueError) as error:
            raise ClipcheckError(
                f"{self.folder} lacks the per-sample outcomes of {case.name}; "
                "keep a run's whole folder, as a published report has none"
            ) from error


@dataclass
class RunComparison:
    differences: list[Difference] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    """Cases that the first measured and the second could not."""

    def judged(self, verdict: str) -> list[str]:
        return [f"{each.case} {each.name}" for each in self.differences if each.verdict == verdict]

    @property
    def worse(self) -> list[str]:
        return self.broken + self.judged("worse")


def compare_runs(first: Side, second: Side) -> RunComparison:
    both = (first, second)
    by_model = any(len({case.model for case in side.cases}) > 1 for side in both)
    by_suite = any(len({case.suite for case in side.cases}) > 1 for side in both)
    ours, theirs = (
        {
            (f"{case.suite}::" if by_suite else "")
            + (case.name if by_model else case.experiment): case
            for case in side.cases
        }
        for side in both
    )
    machines = [side.run.environment and side.run.environment.hardware for side in both]
    result = RunComparison()
    for name in ours | theirs:
        before, after = ours.get(name), theirs.get(name)
        if before and f"{before.suite}::{before.name}" in second.run.verdict.not_reached:
            result.broken.append(f"{name} was never reached")
        elif before is None or after is None or not before.metrics:
            result.notes.append(f"{name} was not measured in both.")
        elif not after.metrics:
            result.broken.append(f"{name} could not be measured")
        elif before.kind != after.kind:
            result.notes.append(f"{name} was a {before.kind}, and is a {after.kind}.")
        else:
            if before.options != after.options:
                result.notes.append(f"{name} has other options in the second.")
            elif lost := sorted(before.metrics.keys() - after.metrics.keys()):
                result.broken.append(f"{name} lacks {listing(lost, 3)}")
            was, now = first.outcomes(before), second.outcomes(after)
            shared = was.shared_with(now) if was and now else None
            found = differences(name, before, after, shared, machines[0] == machines[1])
            result.differences += found
            if not found:
                result.notes.append(f"{name} has no samples in common.")
    if not result.differences and not result.broken:
        raise ClipcheckError(
            "the two have no measured case and samples in common; "
            "to compare two models, name them as RUN:MODEL"
        )
    if not result.broken and all(each.change.p_value is None for each in result.differences):
        raise ClipcheckError("no metric could be tested: the two share too few samples or groups")
    correct(result.differences)
    return result
