"""Checking a suite against its data, with no model."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NoReturn

from harness.data.images import decode
from harness.data.load import Datasets
from harness.data.samples import Samples
from harness.errors import ClipcheckError, DataError, listing
from harness.experiments.derived import measure
from harness.experiments.lab import Lab
from harness.storage.machine import core_share
from harness.suite.cases import Suite


class _NeedsModel(Exception):
    """A kind checks its data first, so one that asks for its model has found no fault in it."""


def _no_model(name: str) -> NoReturn:
    raise _NeedsModel


def problems_of(suite: Suite, unchecked: list[str]) -> Iterator[str]:
    """Datasets that would have to be downloaded are added to `unchecked`."""

    def at(section: str, name: str, problem: object) -> str:
        place = suite.document.place((section, name))
        return f"{suite.name}:{place.line}:{place.column}: {problem}"

    for name, model in suite.models.items():
        source = (model.factory or "").rpartition(":")[0]
        path = Path(source) if source.endswith(".py") else model.path
        if path and not path.exists():
            yield at("models", name, f"model {name!r}: {path} does not exist")

    datasets, usable, seen = Datasets(suite.datasets), set(), set()
    for name in suite.datasets:
        if datasets.needs_download(name):
            unchecked.append(name)
            continue
        try:
            samples = datasets.load(name)
        except ClipcheckError as error:
            yield at("datasets", name, error)
            continue
        usable.add(name)
        new = [row for row, image in enumerate(samples.digests) if image not in seen]
        seen.update(samples.digests)
        if broken := unreadable(samples.take(new)):
            yield at(
                "datasets", name, f"dataset {name!r} has unreadable images: {listing(broken, 200)}"
            )

    for name, experiment in suite.experiments.items():
        for metric, bounds in experiment.expect.items():
            if bounds.admits_none(span := experiment.declared()[metric].span):
                reason = f"{metric} lies from {span[0]:g} to {span[1]:g}"
                yield at("experiments", name, f"{name}: a threshold cannot pass, as {reason}")
        if usable.issuperset(experiment.named(experiment.DATASET_KEYS).values()):
            try:
                measure(experiment, Lab(datasets, experiment.data, _no_model, ""))
            except _NeedsModel:
                pass
            except ClipcheckError as error:
                yield at("experiments", name, f"{name}: {error}")


def unreadable(samples: Samples) -> list[str]:
    """`id: reason` for every image that cannot be decoded."""

    def problem(row: int) -> str:
        try:
            decode(samples.images[row].read())
        except DataError as error:
            return f"{samples.ids[row]}: {error}"
        return ""

    rows = list({id: row for row, id in enumerate(samples.ids)}.values())
    problems: list[str] = []
    with ThreadPoolExecutor(core_share()) as pool:
        for start in range(0, len(rows), 256):
            problems += filter(None, pool.map(problem, rows[start : start + 256]))
    return problems
