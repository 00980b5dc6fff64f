"""How a run and its numbers are put into words, the same in every output."""

from collections import Counter
from typing import Literal

from harness.records.run import CaseRecord, Metric, RunRecord, Status
from harness.records.wording import counted, number

Tone = Status | Literal["incomplete", "not_comparable"]

WORST_FIRST: tuple[Status, ...] = ("failed", "error", "skipped", "measured", "passed")


def failures(run: RunRecord) -> list[CaseRecord]:
    return [case for case in run.cases if case.status in ("failed", "error")]


def outcome(run: RunRecord) -> Tone:
    """One word for the run. It is `passed` only if the run ended green and some check held."""
    if not run.complete:
        return "incomplete"
    if not run.verdict.passed or failures(run):
        return "failed"
    return "passed" if any(case.status == "passed" for case in run.cases) else "measured"


def tally(run: RunRecord) -> str:
    """Such as "1 failed, 8 passed, 2 measured with no check, 3 deselected"."""
    counts = Counter(case.status for case in run.cases)
    parts = [
        (counts["failed"], "failed"),
        (counts["error"], "error" if counts["error"] == 1 else "errors"),
        (counts["passed"], "passed"),
        (counts["measured"], "measured with no check"),
        (counts["skipped"], "skipped"),
        (len(run.verdict.not_reached), "never reached"),
        (len(run.verdict.deselected), "deselected"),
    ]
    listed = ", ".join(f"{count:,} {words}" for count, words in parts if count)
    total = counted(sum(count for count, _ in parts), "case")
    sentence = f"{total}: {listed}." if listed else "No case was measured."
    if run.complete:
        return sentence
    return "The run has not finished, so it proves nothing." + (f" {sentence}" if listed else "")


def headline(case: CaseRecord) -> Metric | None:
    return case.metrics.get(case.headline or "")


def change_text(metric: Metric) -> str:
    return number(metric.change.delta, signed=True) if metric.change else ""
