"""Timing an encoder on the real pipeline, never cached, on all cores."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np

from harness.data.images import decode, size_of
from harness.data.samples import Samples
from harness.embedding.embedder import Embedder
from harness.embedding.items import Item, Items, even_batches, slices
from harness.embedding.peak import peak_memory_mb
from harness.embedding.pipeline import BATCH_PIXELS, Pipeline, read_checked
from harness.models.encoder import Plan
from harness.storage.machine import cores

SHORTEST_ROUND = 0.1


class Stopwatch:
    def __init__(
        self, embedder: Embedder, items: Samples | list[str], batch_size: int | None = None
    ) -> None:
        self._embedder, self._items, self._asked_size = embedder, Items.of(items), batch_size
        self._encoder = embedder.encoder(self._items.modality)
        rows = self._items.in_working_order(range(len(items)))
        self._ordered = [self._items[row] for row in rows]
        self.batch_size, self._passes = self._plan().batch_size, 1
        self.speeds = np.empty(0)
        """Items per second, in each round."""
        self.latencies: list[float] = []
        """The seconds that each batch took, from its bytes to its vectors, queueing aside."""

    def warm_up(self) -> None:
        """So that no round pays for setting kernels up, or is too short to time."""
        plan = self._plan()
        self._run(plan, self._batches(plan)[: plan.streams])
        seconds = self._run(plan, self._batches(plan))
        self._passes, self.latencies = min(1000, math.ceil(SHORTEST_ROUND / seconds)), []

    def round(self) -> None:
        plan = self._plan()
        seconds = sum(self._run(plan, self._batches(plan)) for _ in range(self._passes))
        self.speeds = np.append(self.speeds, self._passes * len(self._ordered) / seconds)

    def stages(self) -> dict[str, float]:
        """Items per second of each stage alone, in as many threads as the pipeline gives it."""
        plan = self._plan()
        seconds: dict[str, float] = {}

        def timed(stage: str, threads: int, work: Callable[[Any], Any], inputs: Any) -> list[Any]:
            start = perf_counter()
            with ThreadPoolExecutor(threads) as pool:
                outputs = list((pool.map if threads > 1 else map)(work, inputs))
            seconds[stage] = seconds.get(stage, 0) + perf_counter() - start
            return outputs

        sample = self._ordered[: 2 * plan.streams * plan.batch_size]
        if self._items.modality == "image":
            sample = _within_memory(sample)
            inputs = timed("decode", plan.decoders, lambda item: decode(read_checked(item)), sample)
        else:
            inputs = [item.content for item in sample]
        prepared = timed("preprocess", plan.decoders, self._encoder.prepare, inputs)
        timed("forward", plan.streams, self._encoder.forward, even_batches(prepared, plan))
        return {stage: len(sample) / max(spent, 1e-9) for stage, spent in seconds.items()}

    def peak_memory_mb(self) -> float:
        """Of a fresh process that loads the tower and embeds the items."""
        model, modality = self._embedder.model, self._items.modality
        return peak_memory_mb(model, modality, self._ordered, self.batch_size)

    def _plan(self) -> Plan:
        """Asked before each use, since thread counts are the process's and others change them."""
        plan = self._encoder.plan(cores())
        return replace(plan, batch_size=self._asked_size or plan.batch_size)

    def _batches(self, plan: Plan) -> list[Sequence[Item]]:
        if self._asked_size:
            return list(slices(self._ordered, self._asked_size))
        return list(even_batches(self._ordered, plan))

    def _run(self, plan: Plan, batches: list[Sequence[Item]]) -> float:
        start, pipeline = perf_counter(), Pipeline(self._encoder, plan)
        unreadable = pipeline.run(batches, lambda batch: self.latencies.append(batch.seconds))
        self._items.refuse_unreadable(unreadable)
        return perf_counter() - start


def _within_memory(images: list[Item]) -> list[Item]:
    """The first of these: timing a stage alone holds all its images decoded at once."""
    pixels = 0
    for count, item in enumerate(images, 1):
        width, height = size_of(read_checked(item))
        pixels += width * height
        if pixels >= 2 * BATCH_PIXELS:
            return images[:count]
    return images
