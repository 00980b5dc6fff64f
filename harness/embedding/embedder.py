"""A model of a suite, as experiments see it: samples or texts in, unit vectors out."""

import gc
import heapq
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import TextIO

import numpy as np

from harness.data.perturb import Perturbation
from harness.data.samples import Samples
from harness.embedding.engine import Engine, LocalEngine
from harness.embedding.items import Items
from harness.embedding.keys import facts_key
from harness.embedding.request import Request
from harness.embedding.tower import Tower
from harness.errors import Failures, ModelError
from harness.models.encoder import Encoder, Facts, Modality, Model
from harness.models.registry import resolve
from harness.models.spec import ModelSpec
from harness.records.base import Vectors
from harness.records.run import ModelRecord
from harness.records.wording import counted

PRECISION_SAMPLE = 8
"""A reduced precision is compared with fp32 on this many of a dataset's images."""


class Embedder:
    """Making one does no work: the model is found, and each tower loaded, when first needed."""

    def __init__(
        self,
        name: str,
        spec: ModelSpec,
        *,
        cache: bool = True,
        ray: str | None = None,
        progress: TextIO | None = None,
    ) -> None:
        self.name, self.spec, self.ray = name, spec, ray
        self._cache, self._progress = cache, progress
        self._model: Model | None = None
        self._revision: str | None = None
        self._towers: dict[Modality, Tower] = {}
        self._facts: dict[Modality, Facts] = {}
        self._failures = Failures()
        self._twin: Embedder | None = None
        self._compared: list[str] = []
        self._precision_note = ""

    @property
    def model(self) -> Model:
        if self._model is None:
            self._model = self._failures.attempt("resolve", partial(resolve, self.spec))
            self._revision = self._model.revision
        return self._model

    @property
    def has_text(self) -> bool:
        return self.model.has_text

    def images(self, samples: Samples, perturbation: Perturbation | None = None) -> Vectors:
        """A unit row for each sample, read-only."""
        vectors = self._filled(samples, perturbation).vectors
        if perturbation is None and self.spec.precision != "fp32":
            self._compare_with_fp32(samples, vectors)
        return vectors

    def texts(self, texts: Sequence[str]) -> Vectors:
        """A unit row for each text, read-only."""
        return self._filled(texts).vectors

    def truncated(self, texts: Sequence[str]) -> int:
        """How many of these were cut to the model's context."""
        return int(self._filled(texts).cut.sum())

    def logit_scale(self) -> float | None:
        return self._tower("text").facts.logit_scale if self.has_text else None

    def inspect(self, source: Samples | Sequence[str]) -> dict[str, str]:
        """What the model sees of the first image or text, by heading."""
        items = Items.of(source)
        return self._tower(items.modality).inspect(items)

    def encoder(self, modality: Modality) -> Encoder:
        """The loaded tower, of an embedder that does not use Ray."""
        engine = self._tower(modality).engine()
        assert isinstance(engine, LocalEngine)
        return engine.encoder

    def independent_of(self, other: "Embedder", modality: Modality) -> "Embedder":
        """Itself, or an uncached twin where both would read the same entries."""
        shared = other is self or (
            self._identity is not None
            and self._identity == other._identity
            and self._tower(modality).section() == other._tower(modality).section()
        )
        if not shared:
            return self
        self._twin = self._twin or self._variant(self.spec, cache=False)
        return self._twin

    def record(self) -> ModelRecord:
        """What has run so far. It finds and loads nothing."""
        self._collect_facts()
        towers = [facts for _, facts in sorted(self._facts.items())]
        notes = [*(note for facts in towers for note in facts.notes), self._precision_note]
        return ModelRecord(
            name=self.name,
            id=self.spec.label,
            revision=self._revision,
            backend=self.spec.backend,
            path=self._by_tower(lambda facts: facts.path),
            tuned=bool(towers) and all(facts.tuned for facts in towers),
            device=self._by_tower(_device),
            precision=self._by_tower(lambda facts: facts.precision),
            notes=list(dict.fromkeys(filter(None, notes))),
        )

    def close(self) -> None:
        """Free the towers and the vectors. It can be used again."""
        self._collect_facts()
        loaded = any(tower.started for tower in self._towers.values())
        for tower in self._towers.values():
            tower.close()
        if self._twin:
            self._twin.close()
        self._model, self._towers = None, {}
        if loaded:
            gc.collect()  # torch modules refer to themselves

    @property
    def _identity(self) -> str | None:
        return self.model.identity if self._cache else None

    def _filled(
        self, source: Samples | Sequence[str], perturbation: Perturbation | None = None
    ) -> Request:
        items = Items.of(source)
        request = self._tower(items.modality).filled(items, perturbation)
        sizes = {name: tower.dimension for name, tower in self._towers.items() if tower.dimension}
        if len(set(sizes.values())) > 1:
            raise ModelError(
                f"model {self.name!r} gives {sizes['image']:,} dimensions for an image and"
                f" {sizes['text']:,} for a text, so they cannot be compared"
            )
        return request

    def _tower(self, modality: Modality) -> Tower:
        if modality not in self._towers:
            if modality == "text" and not self.has_text:
                raise ModelError(
                    f"model {self.name!r} ({self.spec.label}) embeds only images, and this needs"
                    " texts too; use a model with a text tower, or leave it out with `models:`"
                )
            identity = self._identity
            # What a cluster elsewhere runs on is known only by asking it.
            here = self.ray in (None, "local")
            self._towers[modality] = Tower(
                self.name,
                modality,
                partial(self._failures.attempt, modality, partial(self._start, modality)),
                identity=identity,
                facts_key=facts_key(identity, modality, self.spec) if identity and here else None,
                progress=self._progress,
            )
        return self._towers[modality]

    def _start(self, modality: Modality) -> Engine:
        if self.ray is None:
            return LocalEngine(self.model.load(modality))
        from harness.embedding.cluster.driver import RayEngine

        return RayEngine(self.ray, self.spec, self.model, modality)

    def _variant(self, spec: ModelSpec, cache: bool) -> "Embedder":
        return Embedder(self.name, spec, cache=cache, ray=self.ray, progress=self._progress)

    def _collect_facts(self) -> None:
        for modality, tower in self._towers.items():
            if tower.known_facts:
                self._facts[modality] = tower.known_facts

    def _by_tower(self, word: Callable[[Facts], str]) -> str:
        words = {modality: word(facts) for modality, facts in sorted(self._facts.items())}
        if len(set(words.values())) > 1:
            return "; ".join(f"{modality}s: {text}" for modality, text in words.items())
        return next(iter(words.values()), "")

    def _compare_with_fp32(self, samples: Samples, vectors: Vectors) -> None:
        precision = self._tower("image").facts.precision
        keys = heapq.nsmallest(PRECISION_SAMPLE, set(samples.digests))
        a_few_queries = self._precision_note and len(keys) < PRECISION_SAMPLE
        if precision == "fp32" or keys == self._compared or a_few_queries:
            return
        rows = [samples.digests.index(key) for key in keys]
        spec, self._compared = self.spec.model_copy(update={"precision": "fp32"}), keys
        try:
            with closing(self._variant(spec, self._cache)) as exact:
                cosines = np.einsum("ij,ij->i", exact.images(samples.take(rows)), vectors[rows])
            self._precision_note = (
                f"On {counted(len(rows), 'image')} of {samples.name!r}, the cosine of {precision}"
                f" vectors to fp32 ones is {cosines.mean():.5f} on average, and"
                f" {cosines.min():.5f} at least."
            )
        except ModelError as error:
            self._precision_note = f"{precision} was not compared with fp32: {error}"


def _device(facts: Facts) -> str:
    return f"{facts.device} ({facts.device_name})" if facts.device_name else facts.device
