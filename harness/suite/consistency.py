"""Whether the parts of a suite fit each other."""

from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from harness.data.spec import DatasetSpec
from harness.errors import suggestion
from harness.experiments.base import Experiment
from harness.records.expectations import BaselineSettings, Bounds
from harness.suite.document import Location

Problems = Iterator[tuple[Location, str]]
_SYNONYMS = {"accuracy": "top1", "acc": "top1", "top1": "accuracy"}


def _unknown(what: str, name: str, known: list[str]) -> str:
    return f"there is no {what} {name!r}{suggestion(name, known)}"


def misfits(experiment: Experiment, models: list[str], datasets: list[str]) -> Problems:
    """What an experiment says of the rest of the suite, and of its own metrics."""
    for key, name in experiment.named(experiment.DATASET_KEYS).items():
        if name not in datasets:
            yield (key,), _unknown("dataset", name, datasets)
    others = experiment.named(experiment.MODEL_KEYS)
    listed = experiment.models or []
    named: list[tuple[Location, str]] = [((key,), name) for key, name in others.items()]
    named += [(("models", place), name) for place, name in enumerate(listed)]
    for location, name in named:
        if name not in models:
            yield location, _unknown("model", name, models)
    own = experiment.cases_among(models)
    if models and not own:
        key, name = next(iter(others.items()))
        yield (key,), f"{name!r} gets no case of its own, and there is no other model to measure"

    yield from _threshold_misfits(experiment, experiment.expect, ("expect",))
    for name, thresholds in experiment.expect_for.items():
        if name not in own:
            problem = f"this experiment has no case for {name!r}{suggestion(name, own)}"
            yield ("expect_for", name), problem
        yield from _threshold_misfits(experiment, thresholds, ("expect_for", name))
    yield from idle_tolerances(experiment.baseline, [experiment])


def _threshold_misfits(
    experiment: Experiment, thresholds: dict[str, Bounds], location: Location
) -> Problems:
    declared = experiment.declared()
    for name, bounds in thresholds.items():
        if name not in declared:
            needs = {"delta": "reference", "worst": "by"}.get(name.rpartition("_")[2])
            meant = _SYNONYMS.get(name.casefold())
            hint = suggestion(meant if meant in declared else name, declared)
            if needs and not getattr(experiment, needs):
                hint = f" without `{needs}`"
            elif "@" in name and name.split("@")[0] in {each.split("@")[0] for each in declared}:
                hint = f"; its options give @{', @'.join(experiment.variants())}"
            yield (*location, name), f"{experiment.kind} has no metric {name!r}{hint}"
        elif bounds.admits_all(span := declared[name].span):
            problem = f"this threshold cannot fail: {name} lies from {span[0]:g} to {span[1]:g}"
            yield (*location, name), problem


def idle_tolerances(
    settings: BaselineSettings | bool | None, experiments: list[Experiment]
) -> Problems:
    compared = {
        name: metric.span
        for experiment in experiments
        for name, metric in experiment.declared().items()
        if metric.direction != "neither" and not experiment.TIMED
    }
    tolerances = settings.tolerance if isinstance(settings, BaselineSettings) else {}
    for name, amount in tolerances.items():
        location = ("baseline", "tolerance", name)
        if name not in compared:
            hint = suggestion(name, compared) or "; for speed, set `slowdown`"
            yield location, f"no metric {name!r} is compared here{hint}"
        elif amount > (span := compared[name])[1] - span[0]:
            yield (
                location,
                f"this tolerance cannot fail: {name} lies from {span[0]:g} to {span[1]:g}",
            )


def broken_chains(datasets: Mapping[str, DatasetSpec | None]) -> Problems:
    parents = {name: [spec.parent] for name, spec in datasets.items() if spec and spec.parent}
    for name, (parent,) in parents.items():
        if parent not in datasets:
            yield ("datasets", name, "from"), _unknown("dataset", parent, list(datasets))
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        chain = error.args[1][::-1]
        yield ("datasets", chain[0], "from"), f"`from` goes in a circle: {' → '.join(chain)}"
