"""Metrics that any kind gains: those of its worst slice, and differences from a reference."""

from dataclasses import replace

import numpy as np

from harness.errors import DataError
from harness.experiments.base import Experiment
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.showing import MOST_BARS
from harness.metrics.intervals import estimate
from harness.metrics.paired import paired_change
from harness.metrics.statistics import value_of, weights_of
from harness.records.exhibits import Bars, Table
from harness.records.run import Metric
from harness.records.wording import with_interval


def measure(experiment: Experiment, lab: Lab) -> Measurement:
    """The kind's measurement, with its `_worst` and `_delta` metrics and their declarations."""
    if (count := len(lab.samples)) > experiment.MOST_SAMPLES:
        raise DataError(
            f"{experiment.kind} takes at most {experiment.MOST_SAMPLES:,} samples, and dataset "
            f"{experiment.data!r} has {count:,}; choose some with `per_label` or `limit`"
        )
    found = _sliced(experiment, lab)
    if experiment.has_deltas and experiment.reference and not experiment.TIMED:
        reference = _sliced(experiment, lab.on(experiment.reference))
        _add_deltas(found, reference, experiment.reference)
    declared = experiment.declared()
    for name, metric in found.metrics.items():
        metric.direction = declared[name].direction
        metric.tolerance = declared[name].default_tolerance(metric.value)
    return found


def _sliced(experiment: Experiment, lab: Lab) -> Measurement:
    if not experiment.by:
        return experiment.measure(lab)
    datasets = [lab.dataset(name) for name in experiment.named(experiment.DATASET_KEYS).values()]
    if not any(samples.has(experiment.by) for samples in datasets):
        lab.samples.texts(experiment.by)  # Its error names the columns, before the long part.
    found = experiment.measure(lab)
    samples = found.samples or lab.samples
    if samples.ids != found.outcomes.names:
        raise DataError("by: this experiment's outcomes are not samples of a dataset")
    slices = samples.texts(experiment.by)
    if len(set(slices)) > MOST_BARS:
        raise DataError(
            f"by: the column {experiment.by!r} has {len(set(slices)):,} values, "
            f"and at most {MOST_BARS} slices are reported"
        )
    lab.depends_on("the slices", sorted(zip(found.outcomes.keys.tolist(), slices, strict=True)))
    _add_slices(found, experiment, slices)
    return found


def _add_slices(found: Measurement, experiment: Experiment, slices: list[str]) -> None:
    names, places = np.unique(np.array(slices, dtype=object), return_inverse=True)
    parts = {name: found.outcomes.take(np.flatnonzero(places == k)) for k, name in enumerate(names)}
    formulas = {name: m.formula for name, m in found.metrics.items() if m.formula}
    table = {
        metric: [value_of(formula, part) for part in parts.values()]
        for metric, formula in formulas.items()
    }
    declared, columns = experiment.declared(), dict(found.outcomes.columns)
    for metric, values in table.items():
        worst, formula = f"{metric}_worst", formulas[metric]
        if worst not in declared:
            continue
        if None in values:
            found.unmeasured[worst] = f"{metric} is not defined on {names[values.index(None)]!r}"
            continue
        place = int((np.argmin if declared[metric].direction == "higher" else np.argmax)(values))  # type: ignore[arg-type]
        columns[f"in {worst}"] = weights_of(formula, found.outcomes) * (places == place)
        found.metrics[worst] = estimate(parts[names[place]], {worst: formula})[worst]
        found.metrics[worst].formula = formula.model_copy(update={"weight": f"in {worst}"})
        if metric in found.spans:
            found.spans[worst] = found.spans[metric]
        if metric == found.headline:
            found.notes.append(
                f"The worst {experiment.by} is {names[place]!r}, where {metric} is "
                f"{with_interval(found.metrics[worst])}."
            )
    found.outcomes = replace(found.outcomes, columns=columns)
    rows = [
        [name, len(part), *(values[place] for values in table.values())]
        for place, (name, part) in enumerate(parts.items())
    ]
    if headline := formulas.get(found.headline):
        each = {name: estimate(part, {"": headline}).get("") for name, part in parts.items()}
        if defined := {name: metric for name, metric in each.items() if metric}:
            found.exhibits.append(
                Bars(
                    title=f"{found.headline} by {experiment.by}",
                    axis=found.headline,
                    labels=list(defined),
                    values=[metric.value for metric in defined.values()],
                    intervals=[metric.interval for metric in defined.values()],
                )
            )
    title, columns_shown = f"By {experiment.by}", [str(experiment.by), "samples", *table]
    found.exhibits.append(Table(title=title, columns=columns_shown, rows=rows))


def _add_deltas(found: Measurement, reference: Measurement, reference_name: str) -> None:
    for name, metric in list(found.metrics.items()):
        delta, other = f"{name}_delta", reference.metrics.get(name)
        if other is None:
            found.unmeasured[delta] = f"for {reference_name}, {reference.why_absent(name)}"
            continue
        change = None
        if metric.formula and other.formula:
            before, after = (other.formula, reference.outcomes), (metric.formula, found.outcomes)
            change = paired_change(before, after)
        interval = change.interval if change else None
        found.metrics[delta] = Metric(value=metric.value - other.value, interval=interval)
        if span := found.spans.get(name):
            found.spans[delta] = (span[0] - span[1], span[1] - span[0])
    if headline := found.metrics.get(f"{found.headline}_delta"):
        found.summary += (
            f" Its {found.headline} differs from that of {reference_name} "
            f"by {with_interval(headline)}."
        )
