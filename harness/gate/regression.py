"""Comparing a case with its baseline: its metrics, its vectors and its speed."""

from dataclasses import dataclass, field, replace

import numpy as np

from harness.errors import listing
from harness.gate.sketch import Embedded, Sketch
from harness.gate.slowdown import check_speed
from harness.gate.snapshot import Observed, Snapshot
from harness.gate.staleness import changes
from harness.metrics.paired import Side, paired_change, sample_moves
from harness.records.exhibits import Gallery, Photo
from harness.records.expectations import BaselineSettings
from harness.records.outcomes import Outcomes
from harness.records.run import Change, Check, Metric
from harness.records.wording import counted, interval_text, number

_STORED_PRECISION = 1e-6


@dataclass
class Comparison:
    stale: list[str]
    """What changed, if the baseline measured something else."""
    checks: list[Check] = field(default_factory=list)
    galleries: list[Gallery] = field(default_factory=list)

    @property
    def worse(self) -> bool:
        return any(check.status == "failed" for check in self.checks)


def compare(stored: Snapshot, now: Observed, limits: BaselineSettings) -> Comparison:
    """It also notes each metric's `change`."""
    comparison = Comparison(changes(stored, now))
    for modality, parts in now.embedded.items():
        sketch = stored.details.sketches.get(modality)
        if sketch and limits.vectors:
            _compare_vectors(modality, sketch, parts, limits.vectors, comparison)
    was = stored.summary
    if was.kind == now.kind:  # After the vectors, whose drift would be the cause.
        _compare_metrics(stored, now, limits, comparison)
    same_work = was.options.get("modality") == now.options.get("modality")
    if was.timing and now.timing and now.time_again and same_work:
        check = check_speed(was.timing, now.timing, now.time_again, limits.slowdown)
        comparison.checks.append(check)
        if check.metric and check.status != "not_comparable":
            speed, before = now.metrics[check.metric], was.metrics[check.metric]
            speed.change = Change(before=before, delta=speed.value - before)
    return comparison


def loss(metric: Metric, change: Change) -> float:
    """How far it moved in the bad direction, beyond the precision that it was stored in."""
    bad = -change.delta if metric.direction == "higher" else change.delta
    return bad - _STORED_PRECISION * max(1, abs(change.before))


def _compare_metrics(
    stored: Snapshot, now: Observed, limits: BaselineSettings, result: Comparison
) -> None:
    was, shared = stored.details.outcomes().shared_with(now.outcomes)
    as_stored = {name: c.astype(np.float32).astype(float) for name, c in shared.columns.items()}
    shared = replace(shared, columns=as_stored)
    held = []
    for name, before in stored.summary.metrics.items():
        metric, old_formula = now.metrics.get(name), stored.details.formulas.get(name)
        if metric is None:
            if stored.summary.options == now.options:
                message = f"{name} is in the baseline, but was not measured"
                result.checks.append(Check(type="metric", status="failed", message=message))
            continue
        tolerance = limits.tolerance.get(name, metric.tolerance)
        if tolerance is None or now.timing:
            continue
        sides = (
            ((old_formula, was), (metric.formula, shared))
            if old_formula and metric.formula
            else None
        )
        paired = paired_change(*sides) if sides and len(shared) else None
        change = metric.change = paired or Change(before=before, delta=metric.value - before)
        scope = ""
        if paired and result.stale:
            scope = f" on the {counted(len(shared), 'sample')} that both share"
        elif paired and len(shared) < len(now.outcomes):
            # The test is on the kept samples, but the verdict is on all of them.
            change.before, change.delta, change.interval = before, metric.value - before, None
            change.test += change.test and f" on {len(shared):,} samples"
        metric.tolerance = tolerance
        if loss(metric, change) <= tolerance:
            held.append(name)
            continue
        message = _regression(name, change, tolerance, scope)
        if sides and paired and (rows := _worsened(metric, *sides)):
            message += f"\nworse on {listing([shared.names[row] for row in rows], 5)}"
            if not result.galleries and any(shared.images):
                result.galleries.append(_gallery(f"Samples whose {name} got worse", shared, rows))
        result.checks.append(Check(type="metric", status="failed", message=message, metric=name))
    if held:
        message = f"within tolerance of the baseline: {listing(held)}"
        result.checks.append(Check(type="metric", status="passed", message=message))


def _regression(name: str, change: Change, tolerance: float, scope: str) -> str:
    message = (
        f"{name} {'fell' if change.delta < 0 else 'rose'} from {number(change.before)} to "
        f"{number(change.before + change.delta)}{scope}, beyond the tolerance {number(tolerance)}"
    )
    if change.p_value is None:
        return message
    evidence = "a clear change" if change.p_value < 0.05 else "other samples might not show it"
    message += f"\n{evidence}: p = {max(change.p_value, 1e-16):.2g} by {change.test}"
    if change.interval:
        message += f", 95% interval of the change {interval_text(change.interval, signed=True)}"
    return message


def _worsened(metric: Metric, before: Side, after: Side) -> list[int]:
    """The rows that got worse, the worst first."""
    gains = sample_moves(before, after) * (1 if metric.direction == "higher" else -1)
    return [int(row) for row in np.argsort(gains, kind="stable") if gains[row] < -1e-6]


def _gallery(title: str, outcomes: Outcomes, rows: list[int]) -> Gallery:
    shown = [
        Photo(name=outcomes.names[row], thumbnail=outcomes.images[row] or None, right=False)
        for row in rows[:12]
    ]
    return Gallery(title=title, rows=[("", shown)], mistakes=True)


def _compare_vectors(
    modality: str, sketch: Sketch, parts: list[Embedded], least: float, result: Comparison
) -> None:
    advice = (
        "look for a change in preprocessing, tokenising or weights; if new weights are meant, "
        "set `baseline: {vectors: false}`, and the metrics stay gated"
    )
    dimension = parts[0].vectors.shape[1]
    if dimension != sketch.dimension:
        message = f"{modality} vectors had {sketch.dimension} dimensions, and have {dimension}"
        result.checks.append(Check(type="vectors", status="failed", message=f"{message}\n{advice}"))
        return
    if not (cosines := sketch.cosines(parts)):
        return
    drifted = [(cosine, name) for cosine, name in cosines if cosine < least]
    if not drifted:
        message = (
            f"{counted(len(cosines), f'{modality} vector')} against the baseline's: the least "
            f"cosine is {number(cosines[0][0])}, and must be at least {least:g}"
        )
        result.checks.append(Check(type="vectors", status="passed", message=message))
        return
    mean = float(np.mean([cosine for cosine, _ in cosines]))
    worst = [f"{name[:60]!r} ({number(cosine)})" for cosine, name in drifted[:3]]
    message = (
        f"{len(drifted):,} of {counted(len(cosines), f'{modality} vector')} drifted below a cosine "
        f"of {least:g} to the baseline's (mean {number(mean)})\nworst: {listing(worst)}\n{advice}"
    )
    result.checks.append(Check(type="vectors", status="failed", message=message))
