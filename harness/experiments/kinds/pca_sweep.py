from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveInt

from harness.errors import DataError
from harness.experiments.base import Declared
from harness.experiments.curves import lead, probe_curve
from harness.experiments.folds import PCA_ON_ALL, FoldedProbe, held_out
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import outcomes_of
from harness.experiments.showing import share
from harness.metrics.intervals import estimate
from harness.metrics.statistics import formula

DEFAULT_DIMS = (2, 5, 10, 20, 50, 100, 200)


class PcaSweep(FoldedProbe):
    """How many dimensions hold the classes? Two probes are cross-validated on PCA features."""

    METRICS = {
        "centroid@dims": held_out("The accuracy of the nearest class mean"),
        "svm@dims": held_out('The accuracy of `SVC(kernel="linear", C=1)`'),
        "best_centroid": held_out("The centroid's best accuracy"),
        "best_svm": held_out("The SVM's best accuracy"),
        "svm_advantage": Declared(
            "The SVM's accuracy less the centroid's, as a mean over dims", "neither", (-1, 1), None
        ),
    }

    dims: Annotated[list[PositiveInt], Field(min_length=1, max_length=50)] | None = None
    """By default 2, 5, 10, 20, 50, 100 and 200, less those that the data cannot carry."""
    pca_fit: Literal["train", "all"] = "train"
    """Fit PCA inside each fold, or once on `all` samples, which lets test samples shape it."""

    def variants(self) -> list[str]:
        return [str(d) for d in sorted(set(self.dims or DEFAULT_DIMS))]

    def measure(self, lab: Lab) -> Measurement:
        labelled, groups = self.training_data(lab)
        fold = self.fold_of_each(lab, labelled, groups)
        fitted_on = len(fold) - (0 if self.pca_fit == "all" else int(np.bincount(fold).max()))
        self._dims_within(fitted_on - 1)
        vectors = lab.images()
        most = min(fitted_on - 1, vectors.shape[1])
        dims = self._dims_within(most)

        hits = lab.fit("probes:sweep", vectors, labelled.classes, fold, dims, self.pca_fit)
        formulas = {name: formula("rate", name) for name in hits}
        best = {
            probe: max(dims, key=lambda d: hits[f"{probe}@{d}"].sum())
            for probe in ("centroid", "svm")
        }
        formulas |= {f"best_{probe}": formulas[f"{probe}@{d}"] for probe, d in best.items()}
        formulas["svm_advantage"] = formula("rate_difference", "advantage")
        advantage = np.mean([hits[f"svm@{d}"] - hits[f"centroid@{d}"] for d in dims], axis=0)
        outcomes = outcomes_of(lab.samples, {**hits, "advantage": advantage}, labelled.labels)
        metrics = estimate(outcomes, formulas)

        points = {str(d): d for d in dims}
        return Measurement(
            outcomes,
            metrics,
            "best_centroid",
            f"The nearest centroid does best in {best['centroid']} dimensions, at "
            f"{share(metrics['best_centroid'])}; over the whole sweep, "
            f"{lead('the SVM', 'it', metrics['svm_advantage'])}.",
            [probe_curve("Accuracy by PCA dimensions", "Dimensions", points, metrics)],
            notes=[PCA_ON_ALL] if self.pca_fit == "all" else [],
            unmeasured=dict.fromkeys(
                ["centroid@", "svm@"], f"this data carries at most {most} dimensions"
            ),
        )

    def _dims_within(self, most: int) -> list[int]:
        wanted = [int(d) for d in self.variants()]
        dims = [d for d in wanted if d <= most]
        if not dims or (self.dims and dims != wanted):
            raise DataError(
                f"dims: the training samples and the model carry at most {most} dimensions, "
                f"not {wanted[len(dims)]}"
            )
        return dims
