"""Reading a suite, with every problem in it listed at once."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from harness.data.spec import DatasetSpec
from harness.errors import ClipcheckError, SuiteError, suggestion
from harness.experiments.base import BaselineSettings, Bounds, Experiment
from harness.experiments.registry import kind_named
from harness.models.spec import ModelSpec
from harness.suite.document import MOST_BYTES, Fault, Location, Node, parse
from harness.suite.model import Suite, SuiteSpec
from harness.suite.naming import default_root, suite_name
from harness.suite.wording import complaints

S = TypeVar("S", bound=BaseModel)
Problems = Iterator[tuple[Location, str]]
_UNFIT_FOR_AN_ID = re.compile(r"^\s*$|::|[\[\]\x00-\x1f\x7f-\x9f]")


def load_suite(path: Path | str, root: Path | None = None) -> Suite:
    """Read and check a suite. It is known by its path from `root`, by default pytest's."""
    path = Path(os.path.normpath(Path(path).absolute()))
    name = suite_name(path, root or default_root(path))
    try:
        with path.open("rb") as file:
            document = parse(file.read(MOST_BYTES + 1))
    except OSError as error:
        raise SuiteError(f"{name}: {error.strerror}") from error
    except Fault as fault:
        raise SuiteError(f"{name}:{fault.line}:{fault.column}: {fault.problem}") from fault

    reader = _Reader(document, path.parent)
    spec = reader.validated(SuiteSpec, (), "a suite")
    models = {key: reader.model(key) for key in reader.names("models")}
    datasets = {key: reader.dataset(key) for key in reader.names("datasets")}
    experiments = {key: reader.experiment(key) for key in reader.names("experiments")}
    for key, experiment in _valid(experiments).items():
        for location, problem in _misfits(experiment, list(models), list(datasets)):
            reader.problems.append((("experiments", key, *location), problem))
    reader.problems += _broken_chains(datasets)
    if spec and not reader.problems:
        reader.problems += _idle_tolerances(spec.baseline, list(_valid(experiments).values()))
    if spec is None or reader.problems:
        places = [(document.place(location), problem) for location, problem in reader.problems]
        lines = sorted({(place.line, place.column, problem) for place, problem in places})
        raise SuiteError("\n".join(f"{name}:{line}:{column}: {why}" for line, column, why in lines))
    return Suite(name, path, spec, _valid(models), _valid(datasets), _valid(experiments), document)


def _valid(specs: Mapping[str, S | None]) -> dict[str, S]:
    return {name: spec for name, spec in specs.items() if spec is not None}


class _Reader:
    def __init__(self, document: Node, folder: Path) -> None:
        self._document, self._folder = document, folder
        self.problems: list[tuple[Location, str]] = []

    def names(self, section: str) -> list[str]:
        node = self._document.child(section)
        names = list(node.keys) if node else []
        for name in filter(_UNFIT_FOR_AN_ID.search, names):
            problem = f"the name {name!r} is blank, or holds [ ] :: or a control character"
            self.problems.append(((section, name), problem))
        return names

    def validated(self, spec: type[S], location: Location, owner: str, **replaced: Any) -> S | None:
        node = self._node(location)
        value = node.value() | replaced if replaced else node.value()
        try:
            return spec.model_validate(value, context={"folder": self._folder})
        except ValidationError as error:
            for inner, problem in complaints(error, spec, node, owner):
                self.problems.append(((*location, *inner), problem))
        except (OSError, ValueError, RuntimeError) as error:  # A path that the system refuses.
            self.problems.append((location, f"{owner}: {error}"))
        return None

    def model(self, name: str) -> ModelSpec | None:
        args = self._node(("models", name)).child("args")
        typed = {"args": args.value(typed=True)} if args else {}
        return self.validated(ModelSpec, ("models", name), f"model {name!r}", **typed)

    def dataset(self, name: str) -> DatasetSpec | None:
        return self.validated(DatasetSpec, ("datasets", name), f"dataset {name!r}")

    def experiment(self, name: str) -> Experiment | None:
        location = ("experiments", name)
        kind = self._node(location).child("kind")
        try:
            if kind is None or not isinstance(kind.content, str):
                raise ClipcheckError(f"experiment {name!r} needs a 'kind', such as zero_shot")
            return self.validated(kind_named(kind.content), location, kind.content)
        except ClipcheckError as error:
            self.problems.append(((*location, "kind"), str(error)))
            return None

    def _node(self, location: Location) -> Node:
        node = self._document
        for step in location:
            node = node.child(step) or node
        return node


def _unknown(what: str, name: str, known: list[str]) -> str:
    return f"there is no {what} {name!r}{suggestion(name, known)}"


def _misfits(experiment: Experiment, models: list[str], datasets: list[str]) -> Problems:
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
    own = [name for name in listed or models if name not in others.values()]
    if models and not own:
        key, name = next(iter(others.items()))
        yield (key,), f"{name!r} gets no case of its own, and there is no other model to measure"

    yield from _threshold_misfits(experiment, experiment.expect, ("expect",))
    for name, thresholds in experiment.expect_for.items():
        if name not in own:
            problem = f"this experiment has no case for {name!r}{suggestion(name, own)}"
            yield ("expect_for", name), problem
        yield from _threshold_misfits(experiment, thresholds, ("expect_for", name))
    yield from _idle_tolerances(experiment.baseline, [experiment])


def _threshold_misfits(
    experiment: Experiment, thresholds: dict[str, Bounds], location: Location
) -> Problems:
    declared = experiment.declared()
    for name, bounds in thresholds.items():
        if name not in declared:
            needs = {"delta": "reference", "worst": "by"}.get(name.rpartition("_")[2])
            hint = suggestion(name, declared)
            if needs and not getattr(experiment, needs):
                hint = f" without `{needs}`"
            elif "@" in name and name.split("@")[0] in {each.split("@")[0] for each in declared}:
                hint = f"; its options give @{', @'.join(experiment.variants())}"
            yield (*location, name), f"{experiment.kind} has no metric {name!r}{hint}"
        elif bounds.admits_all(span := declared[name].span):
            problem = f"this threshold cannot fail: {name} lies from {span[0]:g} to {span[1]:g}"
            yield (*location, name), problem


def _idle_tolerances(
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


def _broken_chains(datasets: Mapping[str, DatasetSpec | None]) -> Problems:
    parents = {name: spec.parent for name, spec in _valid(datasets).items() if spec.parent}
    for name, parent in parents.items():
        chain = [name, parent]
        while chain[-1] in parents and chain[-1] not in chain[:-1] and len(chain) < 100:
            chain.append(parents[chain[-1]])
        if parent not in datasets:
            yield ("datasets", name, "from"), _unknown("dataset", parent, list(datasets))
        elif chain[-1] == name:
            yield ("datasets", name, "from"), f"`from` goes in a circle: {' → '.join(chain)}"
