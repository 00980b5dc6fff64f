"""What a baseline keeps of one case."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import Field, JsonValue

from harness.gate.sketch import Embedded, Sketch
from harness.records.base import Record
from harness.records.outcomes import Outcomes, lowest, text_key
from harness.records.run import Formula, Metric
from harness.records.timing import Timing
from harness.storage.hashing import digest

MOST_OUTCOMES = 2000


class Summary(Record):
    """The part that people read in a diff."""

    kind: str
    metrics: dict[str, float]
    samples: int
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Those that differ from their defaults."""
    inputs: dict[str, str]
    """Hashes of what was measured, by a phrase that names it."""
    timing: Timing | None = None


class Details(Record):
    """The part for each sample; of a large dataset, for a fixed number chosen by hash."""

    formulas: dict[str, Formula]
    samples: list[tuple[str, str, str]]
    """The key in hexadecimal, the name and the right answer."""
    columns: dict[str, str]
    """Base64 of float32."""
    sketches: dict[str, Sketch]

    def outcomes(self) -> Outcomes:
        return Outcomes(
            keys=np.array([int(key, 16) for key, _, _ in self.samples], dtype=np.uint64),
            names=[name for _, name, _ in self.samples],
            images=[""] * len(self.samples),
            truths=[truth for _, _, truth in self.samples],
            groups=np.arange(len(self.samples)),
            columns={
                name: np.frombuffer(base64.b64decode(packed), "<f4").astype(np.float64)
                for name, packed in self.columns.items()
            },
        )


class Snapshot(Record):
    summary: Summary
    details: Details


@dataclass(frozen=True)
class Observed:
    """A case as it was just measured."""

    kind: str
    options: dict[str, JsonValue]
    metrics: dict[str, Metric]
    outcomes: Outcomes
    embedded: dict[str, list[Embedded]]
    """By modality."""
    other_inputs: dict[str, str]
    timing: Timing | None = None
    time_again: Callable[[], Timing] | None = None

    @cached_property
    def inputs(self) -> dict[str, str]:
        """None of the hashes made here depends on the samples' order or names."""
        outcomes = self.outcomes
        order = lowest(outcomes.keys, len(outcomes))
        answers = {truth: text_key(truth) for truth in set(outcomes.truths)}
        truths = np.array([answers[truth] for truth in outcomes.truths], dtype=np.uint64)
        _, first, groups = np.unique(outcomes.groups[order], return_index=True, return_inverse=True)
        arrays = {
            "the samples": outcomes.keys[order],
            "the labels": truths[order],
            "the groups": first[groups].astype("<i8"),
        } | {
            f"the {modality}s": np.unique(np.concatenate([part.keys for part in parts]))
            for modality, parts in self.embedded.items()
        }
        hashes = {name: digest(array.data) for name, array in arrays.items()} | self.other_inputs
        return {name: value[:12] for name, value in hashes.items()}

    def snapshot(self) -> Snapshot:
        kept = self.outcomes.take(lowest(self.outcomes.keys, MOST_OUTCOMES))
        summary = Summary(
            kind=self.kind,
            metrics={name: float(f"{m.value:.7g}") for name, m in self.metrics.items()},
            samples=len(self.outcomes),
            options=self.options,
            inputs=self.inputs,
            timing=self.timing,
        )
        keys = [f"{key:016x}" for key in kept.keys.tolist()]
        details = Details(
            formulas={name: m.formula for name, m in self.metrics.items() if m.formula},
            samples=list(zip(keys, kept.names, kept.truths, strict=True)),
            columns={
                name: base64.b64encode(column.astype("<f4").tobytes()).decode()
                for name, column in kept.columns.items()
            },
            sketches={modality: Sketch.of(parts) for modality, parts in self.embedded.items()},
        )
        return Snapshot(summary=summary, details=details)
