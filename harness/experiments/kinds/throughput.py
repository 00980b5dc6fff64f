import math
from collections.abc import Callable
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveInt, model_validator

from harness.data.samples import Samples
from harness.embedding.embedder import Embedder
from harness.embedding.timing import Stopwatch
from harness.embedding.yardstick import yardstick_seconds
from harness.experiments.base import NOT_NEGATIVE, Declared, Experiment
from harness.experiments.lab import Lab, Rounds
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import outcomes_of
from harness.metrics.intervals import mean_spread
from harness.records.base import Floats
from harness.records.exhibits import Bars
from harness.records.run import Direction, Metric
from harness.records.timing import Timing
from harness.records.wording import with_interval
from harness.storage.machine import hardware

POOL = 256
"""The items come from this many of the first samples, whatever the hardware's batch size."""
_OVERLAP = "Batches overlap, so the speed can be higher than a batch's latency suggests."


def _timed(meaning: str, direction: Direction = "higher") -> Declared:
    # A baseline compares the rounds themselves, under `slowdown`.
    return Declared(meaning, direction, NOT_NEGATIVE, None)


def _metrics(watch: Stopwatch) -> dict[str, Metric]:
    return {
        "items_per_second": _typical(watch.speeds),
        "latency_p50_ms": Metric(value=1000 * float(np.percentile(watch.latencies, 50))),
        "latency_p95_ms": Metric(value=1000 * float(np.percentile(watch.latencies, 95))),
        "peak_memory_mb": Metric(value=watch.peak_memory_mb()),
    } | {f"{stage}_per_second": Metric(value=speed) for stage, speed in watch.stages().items()}


def _typical(values: Floats) -> Metric:
    """The geometric mean over rounds, since timing noise multiplies."""
    logs = np.log(values)
    low, high = mean_spread(logs).around(float(logs.mean()))
    return Metric(value=math.exp(logs.mean()), interval=(math.exp(low), math.exp(high)))


class Throughput(Experiment):
    """Speed from file bytes or strings to unit vectors, never cached, on all cores."""

    TIMED = True
    METRICS = {
        "items_per_second": _timed("The whole pipeline, as a geometric mean over rounds"),
        "decode_per_second": _timed("Reading and decoding images alone"),
        "preprocess_per_second": _timed("Resizing or tokenising alone"),
        "forward_per_second": _timed("The forward pass alone"),
        "latency_p50_ms": _timed(
            "The median time of a batch; several may run side by side", "lower"
        ),
        "latency_p95_ms": _timed("The 95th percentile of a batch's time", "lower"),
        "peak_memory_mb": _timed("The peak resident memory of a fresh process", "lower"),
        "speedup": _timed("`items_per_second` over the reference's, timed in alternation"),
    }

    modality: Literal["image", "text"] = "image"
    """Time the images, or the captions (else the labels)."""
    batch_size: PositiveInt | None = None
    """By default, the size that ordinary embedding uses on this hardware."""
    items: Annotated[int, Field(ge=1, le=100_000)] | None = None
    """Items in a round, repeating the first samples if need be; by default, four batches."""
    rounds: Annotated[int, Field(ge=3, le=1000)] = 5
    """Timed rounds, after one to warm up."""

    @model_validator(mode="after")
    def _no_slices(self) -> Self:
        if self.by:
            raise ValueError("throughput has no per-sample metric to slice with `by`")
        if self.items and self.batch_size and self.items < self.batch_size:
            raise ValueError(f"{self.items} items do not fill a batch of {self.batch_size}")
        return self

    def measure(self, lab: Lab) -> Measurement:
        pool = lab.samples.take(range(min(POOL, len(lab.samples))))
        texts = None
        if self.modality == "text":
            texts = pool.texts(
                "label" if pool.has("label") and not pool.has("caption") else "caption"
            )
        ours, count = self._warmed_up(lab.model, pool, texts, self.items)
        theirs = None
        if self.reference:
            theirs, _ = self._warmed_up(lab.on(self.reference).model, pool, texts, count)

        facts = lab.model.encoder(self.modality).facts

        def timing(rounds: Rounds | None, beside: Callable[[], None] | None) -> Timing:
            yardsticks: list[float] = []
            ours.speeds = np.empty(0)

            def set_up() -> None:
                if beside:
                    beside()
                yardsticks.append(yardstick_seconds())

            if rounds:
                rounds(set_up, ours.round, self.rounds)
            while len(ours.speeds) < self.rounds:  # A disabled benchmark fixture runs only one.
                set_up()
                ours.round()
            return Timing(
                hardware=hardware(),
                device=facts.device_name or facts.device,
                seconds_per_item=(1 / ours.speeds).tolist(),
                yardstick_seconds=yardsticks,
            )

        timed = timing(lab.rounds, theirs.round if theirs else None)
        metrics = _metrics(ours)
        summary = (
            f"On {facts.device}, in batches of {ours.batch_size}, the model embeds "
            f"{with_interval(metrics['items_per_second'])} {self.modality}s a second"
        )
        if theirs:
            metrics |= _against(ours, theirs, metrics)
            summary += f", {with_interval(metrics['speedup'])} times as many as {self.reference}"
        return Measurement(
            outcomes_of(pool, {}, captions=texts),
            metrics,
            "speedup" if theirs else "items_per_second",
            summary + ".",
            [_stage_bars(metrics)],
            notes=[f"The path timed: {facts.path}; precision: {facts.precision}.", _OVERLAP],
            hint=f"timed: {facts.path}, {facts.precision}, on {facts.device}",
            unmeasured={"speedup": "there is no `reference`", "decode": "texts are not decoded"},
            timing=timed,
            time_again=lambda: timing(None, None),
        )

    def _warmed_up(
        self, model: Embedder, pool: Samples, texts: list[str] | None, count: int | None
    ) -> tuple[Stopwatch, int]:
        def stopwatch(size: int) -> Stopwatch:
            rows = np.arange(size) % len(pool)
            items = [texts[row] for row in rows] if texts else pool.take(rows)
            return Stopwatch(model, items, self.batch_size)

        count = count or 4 * stopwatch(1).batch_size
        clock = stopwatch(count)
        clock.warm_up()
        return clock, count


def _against(ours: Stopwatch, theirs: Stopwatch, metrics: dict[str, Metric]) -> dict[str, Metric]:
    deltas = {
        f"{name}_delta": Metric(value=metrics[name].value - other.value)
        for name, other in _metrics(theirs).items()
    }
    speed = deltas["items_per_second_delta"]
    speed.interval = mean_spread(ours.speeds - theirs.speeds).around(speed.value)
    return {"speedup": _typical(ours.speeds / theirs.speeds)} | deltas


def _stage_bars(metrics: dict[str, Metric]) -> Bars:
    stages = {
        "decode": "Decoding alone",
        "preprocess": "Preprocessing alone",
        "forward": "Forward pass alone",
        "items": "Together, overlapped",
    }
    shown = {
        label: m for stage, label in stages.items() if (m := metrics.get(f"{stage}_per_second"))
    }
    return Bars(
        title="Where the time goes",
        axis="Milliseconds for each item",
        labels=list(shown),
        values=[1000 / metric.value for metric in shown.values()],
    )
