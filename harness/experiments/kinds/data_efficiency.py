from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, PositiveInt

from harness.experiments.base import Declared
from harness.experiments.curves import lead, probe_curve
from harness.experiments.folds import PCA_ON_ALL, Probe, held_out
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import outcomes_of
from harness.metrics.intervals import estimate
from harness.metrics.statistics import formula

Fraction = Annotated[float, Field(gt=0, le=1)]
_FRACTIONS = (0.1, 0.2, 0.4, 0.6, 0.8, 1.0)


class DataEfficiency(Probe):
    """How many labels are needed? The centroid on PCA features and the SVM on full vectors are
    cross-validated inside random subsets."""

    MOST_SAMPLES = 20_000
    METRICS = {
        "centroid@fraction": held_out("The accuracy of the nearest class mean"),
        "svm@fraction": held_out('The accuracy of `SVC(kernel="linear", C=1)`'),
        "low_data_advantage": Declared(
            "The centroid's accuracy less the SVM's, at the smallest fraction",
            "neither",
            (-1, 1),
            None,
        ),
    }

    fractions: Annotated[list[Fraction], Field(min_length=1, max_length=50)] = list(_FRACTIONS)
    """The sizes of the subsets, as shares of the dataset; a subset has at least 10 samples."""
    repeats: Annotated[int, Field(ge=1, le=1000)] = 10
    """How many subsets of each size; repeat r is seeded r."""
    pca_dim: PositiveInt = 10
    """The centroid's dimensions; at most the training size less one."""
    pca_fit: Literal["train", "all"] = "train"
    """Fit PCA inside each fold, or once on `all` samples, which lets test samples shape it."""

    def variants(self) -> list[str]:
        return [str(fraction) for fraction in sorted(set(self.fractions))]

    def measure(self, lab: Lab) -> Measurement:
        labelled, groups = self.training_data(lab)
        count = len(groups)
        asked = [min(count, max(int(count * float(each)), 10)) for each in self.variants()]
        settings = asked, self.repeats, self.pca_dim, self.split, self.pca_fit
        curve = lab.fit("probes:learning_curve", lab.images(), labelled.classes, groups, *settings)
        columns: dict[str, ArrayLike] = {}
        formulas, sizes = {}, {}
        for place, fraction in enumerate(self.variants()):
            trials, weight = curve["trials"][place], f"trials@{fraction}"
            sizes[fraction], columns[weight] = trials.sum() / self.repeats, trials
            rates = {
                each: curve[each][place] / np.maximum(trials, 1) for each in ("centroid", "svm")
            }
            for probe, rate in rates.items():
                name = f"{probe}@{fraction}"
                columns[name], formulas[name] = rate, formula("rate", name, weight=weight)
            if "advantage" not in columns:
                columns["advantage"] = rates["centroid"] - rates["svm"]
                advantage = formula("rate_difference", "advantage", weight=weight)
        outcomes = outcomes_of(lab.samples, columns, labelled.labels)
        metrics = estimate(outcomes, formulas | {"low_data_advantage": advantage})

        def scores(fraction: str) -> str:
            return " and ".join(f"{metrics[f'{probe}@{fraction}'].value:.1%}" for probe in rates)

        smallest, largest = self.variants()[0], self.variants()[-1]
        headline = f"centroid@{smallest}"
        return Measurement(
            outcomes,
            metrics,
            headline,
            f"With {sizes[smallest]:,.0f} labelled images, "
            f"{lead('the nearest centroid', 'the SVM', metrics['low_data_advantage'])}: they score "
            f"{scores(smallest)}. With {sizes[largest]:,.0f} they score {scores(largest)}.",
            [probe_curve("Accuracy by amount of data", "Labelled images", sizes, metrics)],
            notes=[PCA_ON_ALL] if self.pca_fit == "all" else [],
        )
