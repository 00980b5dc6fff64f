"""What a kind works with: the case's data and model. It keeps track of what was used."""

import inspect
import io
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from harness.data.load import Datasets
from harness.data.perturb import Perturbation
from harness.data.samples import Samples
from harness.embedding.embedder import Embedder
from harness.records.base import Arrays, Vectors
from harness.records.wording import counted
from harness.storage.hashing import digest, digest_of, source_digest, versions
from harness.storage.store import Store

Step = Callable[[], None]
Rounds = Callable[[Step, Step, int], None]
"""Given a set-up, a round and a count: run up to that many rounds, each after the set-up."""


@dataclass
class Usage:
    """What one model was given in a case, and what it gave back."""

    images: list[tuple[Samples, Vectors]] = field(default_factory=list)
    texts: list[tuple[Sequence[str], Vectors]] = field(default_factory=list)
    inputs: dict[str, str] = field(default_factory=dict)
    """Hashes of whatever else decides the result, by a phrase that names it."""
    notes: list[str] = field(default_factory=list)


@dataclass
class Lab:
    datasets: Datasets
    data: str
    embedders: Callable[[str], Embedder]
    model_name: str
    cache: bool = True
    rounds: Rounds | None = None
    used: Usage = field(default_factory=Usage)
    loaded: dict[str, Samples] = field(default_factory=dict)

    @property
    def samples(self) -> Samples:
        return self.dataset(self.data)

    def dataset(self, name: str) -> Samples:
        self.loaded[name] = self.datasets.load(name)
        return self.loaded[name]

    @property
    def model(self) -> Embedder:
        return self.embedders(self.model_name)

    def on(self, model_name: str) -> "Lab":
        """The same data under another model of the suite."""
        return replace(self, model_name=model_name, used=Usage())

    def images(
        self, samples: Samples | None = None, perturbation: Perturbation | None = None
    ) -> Vectors:
        samples = self.samples if samples is None else samples
        vectors = self.model.images(samples, perturbation)
        if perturbation is None:
            self.used.images.append((samples, vectors))
        return vectors

    def texts(self, texts: Sequence[str]) -> Vectors:
        vectors = self.model.texts(texts)
        self.used.texts.append((texts, vectors))
        if cut := self.model.truncated(texts):
            self.used.notes.append(
                f"{counted(cut, 'text was', 'texts were')} cut to the model's context."
            )
        return vectors

    def depends_on(self, what: str, *values: object) -> None:
        """Make a baseline stale when these JSON values or arrays change."""
        self.used.inputs[what] = _digest(values)

    def remember(self, fit: Callable[[], Arrays], *inputs: object) -> Arrays:
        """The result of a costly fit, cached under every input that it reads, and its code."""
        if not self.cache:
            return fit()

        def packed() -> bytes:
            buffer = io.BytesIO()
            np.savez(buffer, allow_pickle=False, **fit())
            return buffer.getvalue()

        code = source_digest("metrics", "experiments"), versions("numpy", "scipy", "scikit-learn")
        own = digest(Path(inspect.getfile(fit)).read_bytes())  # It may be another package's.
        key = _digest([own, fit.__qualname__, code, *inputs])
        return dict(np.load(io.BytesIO(Store("fits").remember(key, packed))))

    def fit(self, function: str, *arguments: object) -> Arrays:
        """Call a function of `harness.metrics`, named so that a cached fit imports nothing."""

        def call() -> Any:
            return pkgutil.resolve_name(f"harness.metrics.{function}")(*arguments)

        return self.remember(call, function, *arguments)


def _digest(values: Sequence[object]) -> str:
    return digest_of(
        [
            [value.dtype.str, value.shape, digest(np.ascontiguousarray(value).data)]
            if isinstance(value, np.ndarray)
            else value
            for value in values
        ]
    )
