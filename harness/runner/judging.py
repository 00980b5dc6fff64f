"""From a measurement to a case's checks and status."""

import os
import shlex
from dataclasses import dataclass, field

import numpy as np

from harness.errors import ClipcheckError
from harness.experiments.lab import Usage
from harness.experiments.measurement import Measurement
from harness.gate.regression import compare
from harness.gate.sketch import Embedded
from harness.gate.snapshot import Observed, Snapshot
from harness.gate.thresholds import check_threshold
from harness.records.expectations import BaselineSettings
from harness.records.outcomes import image_key, text_key
from harness.records.run import CaseRecord, Check
from harness.runner.scrubbing import scrubbed
from harness.runner.settings import Settings
from harness.suite.cases import Case

_NOT_THE_MODEL = "the vectors that it shares with the baseline are unchanged, so the model is too\n"


@dataclass
class Judge:
    """It fills in the record's checks, status and message."""

    case: Case
    found: Measurement
    record: CaseRecord
    settings: Settings
    snapshot: Snapshot | None = field(default=None, init=False)

    def check_thresholds(self) -> None:
        unusable = []
        for name, (bounds, line) in self.case.thresholds.items():
            span = self.found.spans.get(name)
            if (metric := self.found.metrics.get(name)) is None:
                unusable.append(
                    f"{name} has a threshold, but was not measured: {self.found.why_absent(name)}"
                )
            elif span and bounds.admits_all(span):
                unusable.append(
                    f"the threshold on {name} cannot fail: on this data it lies from "
                    f"{span[0]:g} to {span[1]:g}"
                )
            else:
                self.record.checks.append(check_threshold(name, metric, bounds, line))
        if unusable:
            raise ClipcheckError("\n".join(unusable))

    def check_baseline(self, asked: BaselineSettings, stored: Snapshot | None, used: Usage) -> None:
        now, update = self._observed(used), self.settings.update_baseline
        missed_expect = self._failures()
        worse = same_vectors = False
        if stored:
            comparison = compare(stored, now, asked)
            self.record.exhibits += comparison.galleries
            worse = comparison.worse
            drift = {check.status for check in comparison.checks if check.type == "vectors"}
            same_vectors = bool(comparison.stale) and drift == {"passed"}
            if comparison.stale:
                changed = "; ".join(comparison.stale)
                if update:
                    self.record.notes.append(f"Since the last baseline, {changed}.")
                else:
                    self._fail(
                        f"the baseline is stale: {changed}\nto store a new one: {self._command()}"
                    )
            for check in comparison.checks:
                check.line = self.case.line("baseline")
                if (
                    check.status == "failed"
                    and self.settings.accept_regression
                    and not missed_expect
                ):
                    self.record.notes.append(f"Accepted: {check.message.splitlines()[0]}.")
                else:
                    self.record.checks.append(check)
        elif not update:
            self._fail(f"there is no baseline\nto store one: {self._command()}")
        if not update:
            return
        if missed_expect:
            self._fail("it was not stored as the baseline, because it misses its `expect`")
        elif worse and not self.settings.accept_regression:
            self._fail(
                "it was not stored as the baseline, because it is worse than the one there\n"
                + _NOT_THE_MODEL * same_vectors
                + f"to store it all the same: {self._command()} --accept-regression"
            )
        else:
            self.snapshot = now.snapshot()

    def conclude(self) -> None:
        record = self.record
        uncompared = [check.message for check in record.checks if check.status == "not_comparable"]
        checked = len(record.checks) > len(uncompared)
        if self.settings.strict and not checked and not self.snapshot:
            message = "nothing was checked, which --strict forbids; add an `expect` or a baseline"
            record.checks.append(
                Check(type="strict", status="failed", message=message, line=record.line)
            )
        failures = [check.message.replace("\n", "\n  ") for check in self._failures()]
        missed_metric = any(check.metric for check in self._failures())
        if missed_metric and self.found.hint:
            last = max(place for place, check in enumerate(self._failures()) if check.metric)
            failures[last] += f"\n  {self.found.hint}"
        record.status = "failed" if failures else "passed" if checked else "measured"
        record.message = "\n".join(failures + uncompared)

    def _failures(self) -> list[Check]:
        return [check for check in self.record.checks if check.status == "failed"]

    def _fail(self, message: str) -> None:
        line = self.case.line("baseline")
        self.record.checks.append(
            Check(type="baseline", status="failed", message=message, line=line)
        )

    def _command(self) -> str:
        settings = self.settings
        words = ["clipcheck", "run", os.path.relpath(self.case.suite.path)]
        if (results := os.path.relpath(settings.results)) != "results":
            words += ["--results", results]
        for option, given in (("--model", settings.models), ("--data", settings.data)):
            words += [word for name, value in given.items() for word in (option, f"{name}={value}")]
        return shlex.join([*words, "--update-baseline"])

    def _observed(self, used: Usage) -> Observed:
        embedded = {
            "image": [
                Embedded(
                    np.fromiter(map(image_key, samples.digests), np.uint64), samples.ids, vectors
                )
                for samples, vectors in used.images
            ],
            "text": [
                Embedded(np.fromiter(map(text_key, texts), np.uint64), texts, vectors)
                for texts, vectors in used.texts
            ],
        }
        return Observed(
            kind=self.case.experiment.kind,
            options=scrubbed(self.case.options(defaults=False)),
            metrics=self.found.metrics,
            outcomes=self.found.outcomes,
            embedded={modality: parts for modality, parts in embedded.items() if parts},
            other_inputs=used.inputs,
            timing=self.found.timing,
            time_again=self.found.time_again,
        )
