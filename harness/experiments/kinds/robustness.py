from typing import Annotated, get_args

import numpy as np
from pydantic import Field

from harness.data.perturb import Damage, Perturbation
from harness.experiments.base import COSINE, Declared, Seed
from harness.experiments.classes import Worded
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import outcomes_of
from harness.experiments.showing import ROW, photos, share
from harness.metrics.intervals import estimate
from harness.metrics.ranking import contest, paired_cosines
from harness.metrics.statistics import formula
from harness.records.base import Floats, Vectors
from harness.records.exhibits import Curve, Exhibit, Gallery, Series
from harness.records.run import Metric
from harness.records.wording import number, with_interval


class Robustness(Worded):
    """How far seeded damage moves the vectors and, where there are labels and a text tower, how
    much zero-shot accuracy it costs."""

    METRICS = {
        "mean_cosine": Declared(
            "The mean cosine of a damaged image to its clean self", span=COSINE
        ),
        "cosine@damage": Declared("The same for one damage, as in `cosine@blur3`", span=COSINE),
        "top1": Declared("Zero-shot accuracy on the clean images"),
        "top1@damage": Declared("Zero-shot accuracy under one damage", tolerance=0.02),
        "mean_drop": Declared("The mean fall in accuracy", "lower", (-1, 1), 0.02),
        "worst_drop": Declared("The fall under the worst damage", "lower", (-1, 1), 0.02),
    }

    perturbations: Annotated[list[Damage], Field(min_length=1)] = list(get_args(Damage))
    """The kinds of damage."""
    strengths: Annotated[list[Annotated[int, Field(ge=1, le=5)]], Field(min_length=1)] = [1, 3, 5]
    """From 1 (slight) to 5 (severe). Each damage at each strength embeds the dataset once."""
    seed: Seed = 0
    """Seeds the damage."""

    def _damages(self) -> dict[str, Perturbation]:
        return {
            f"{name}{strength}": Perturbation(name, strength, self.seed)
            for name in self.perturbations
            for strength in sorted(self.strengths)
        }

    def variants(self) -> list[str]:
        return list(self._damages())

    def measure(self, lab: Lab) -> Measurement:
        samples = lab.samples
        labels = samples.texts("label") if samples.has("label") or self.classes else None
        prompts = None
        if labels and (self.classes or len({*labels, *samples.classes}) > 1):
            classes = self.word_classes(samples, labels, samples.classes)
            truth = classes.index(labels)
            if lab.model.has_text or self.classes or self.templates:
                prompts = classes.vectors(lab)

        def hits(images: Vectors, prompts: Vectors) -> Floats:
            ranks = contest(images, prompts, np.arange(len(images)), truth, 1).rank
            return np.where(ranks == 1, 1.0, 0.0)

        clean, cosines, accuracies = lab.images(), {}, {}
        for name, damage in self._damages().items():
            damaged = lab.images(perturbation=damage)
            cosines[f"cosine@{name}"] = paired_cosines(clean, damaged)
            if prompts is not None:
                accuracies[f"top1@{name}"] = hits(damaged, prompts)
        stability = np.mean(list(cosines.values()), axis=0)
        statistics = {"mean_cosine": {"mean_cosine": stability} | cosines}
        if prompts is not None:
            top1 = hits(clean, prompts)
            worst = min(accuracies, key=lambda name: accuracies[name].sum())
            statistics["rate"] = {"top1": top1} | accuracies
            statistics["rate_difference"] = {
                "mean_drop": top1 - np.mean(list(accuracies.values()), axis=0),
                "worst_drop": top1 - accuracies[worst],
            }
        columns = {name: column for each in statistics.values() for name, column in each.items()}
        outcomes = outcomes_of(samples, columns, labels)
        formulas = {name: formula(kind, name) for kind, each in statistics.items() for name in each}
        metrics = estimate(outcomes, formulas)

        kept = with_interval(metrics["mean_cosine"])
        summary = f"Damaged images keep a mean cosine of {kept} to their clean selves"
        exhibits: list[Exhibit] = [self._curve("cosine", "Cosine to the clean image", metrics)]
        if prompts is not None:
            summary += (
                f"; accuracy goes from {share(metrics['top1'])} to {share(metrics[worst])} "
                f"under the worst damage, {worst.partition('@')[2]}"
            )
            exhibits.append(self._curve("top1", "Zero-shot accuracy", metrics))
        frail = photos(samples, np.argsort(stability)[:ROW], lambda row: number(stability[row]))
        exhibits.append(Gallery(title="The least stable images", rows=[("", frail)]))
        absent = "accuracy needs two or more labels, and a model with a text tower"
        return Measurement(
            outcomes,
            metrics,
            "mean_cosine",
            summary + ".",
            exhibits,
            unmeasured=dict.fromkeys(["top1", "mean_drop", "worst_drop"], absent),
        )

    def _curve(self, family: str, axis: str, metrics: dict[str, Metric]) -> Curve:
        strengths = sorted(set(self.strengths))
        series = [
            Series(
                name=name,
                x=list(map(float, strengths)),
                y=[metrics[f"{family}@{name}{strength}"].value for strength in strengths],
            )
            for name in dict.fromkeys(self.perturbations)
        ]
        return Curve(title=f"{axis} by damage", x_axis="Strength", y_axis=axis, series=series)
