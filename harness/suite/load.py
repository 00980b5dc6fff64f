"""Reading a suite, with every problem in it listed at once."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from harness.data.spec import DatasetSpec
from harness.errors import ClipcheckError, SuiteError
from harness.experiments.base import Experiment
from harness.experiments.registry import kind_named
from harness.models.spec import ModelSpec
from harness.suite.cases import Suite, SuiteSpec
from harness.suite.complaints import complaints
from harness.suite.consistency import broken_chains, idle_tolerances, misfits
from harness.suite.document import MOST_BYTES, Fault, Location, Node, parse
from harness.suite.naming import default_root, suite_name

S = TypeVar("S", bound=BaseModel)
_UNFIT_FOR_AN_ID = re.compile(r"^\s*$|::|[\[\]\x00-\x1f\x7f-\x9f]")


def load_suite(path: Path | str, root: Path | None = None) -> Suite:
    """Read and check a suite. It is known by its path from `root`, by default pytest's."""
    path = Path(os.path.normpath(Path(path).absolute()))
    root = root or default_root(path)
    name = suite_name(path, root)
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
        for location, problem in misfits(experiment, list(models), list(datasets)):
            reader.problems.append((("experiments", key, *location), problem))
    reader.problems += broken_chains(datasets)
    if spec and not reader.problems:
        reader.problems += idle_tolerances(spec.baseline, list(_valid(experiments).values()))
    if spec is None or reader.problems:
        places = [(document.place(location), problem) for location, problem in reader.problems]
        lines = sorted({(place.line, place.column, problem) for place, problem in places})
        raise SuiteError("\n".join(f"{name}:{line}:{column}: {why}" for line, column, why in lines))
    return Suite(
        name, root, path, spec, _valid(models), _valid(datasets), _valid(experiments), document
    )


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
                if name in Experiment.model_fields:
                    raise ClipcheckError(f"{name!r} is a key of an experiment; indent it under one")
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
