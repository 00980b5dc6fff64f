"""The options and checks of kinds that hold samples out."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from harness.errors import DataError, listing
from harness.experiments.base import MOST_TO_FIT, Declared, Experiment, Seed
from harness.experiments.lab import Lab
from harness.experiments.sampling import Labelled, groups_of
from harness.records.base import Integers

Folds = Annotated[int, Field(ge=2, le=100)]
PCA_ON_ALL = "PCA was fitted on every sample, so held-out samples helped to shape the features."


def held_out(meaning: str) -> Declared:
    """An accuracy of a refitted model, which moves by a few samples under float noise."""
    return Declared(meaning, tolerance=0.02)


class Probe(Experiment):
    MOST_SAMPLES = MOST_TO_FIT

    split: Literal["grouped", "stratified"] = "grouped"
    """`grouped` keeps a `group`, and copies of an image, on one side; `stratified` does not."""

    def training_data(self, lab: Lab, fewest: int = 2) -> tuple[Labelled, Integers]:
        """The labels and the groups, if each class has enough samples to train and to test on."""
        samples = lab.samples
        labelled, groups = Labelled.of(samples), groups_of(samples)
        units = groups if self.split == "grouped" else np.arange(len(groups))
        distinct = np.unique(np.column_stack([labelled.classes, units]), axis=0)
        if rare := [
            labelled.names[c] for c in np.flatnonzero(np.bincount(distinct[:, 0]) < fewest)
        ]:
            raise DataError(
                f"each class needs {fewest} samples from different groups, one to train on and "
                f"one to hold out; dataset {samples.name!r} has fewer of {listing(rare)}"
            )
        lab.depends_on(
            "the samples' order, labels or groups", samples.digests, labelled.labels, groups
        )
        if self.split != "grouped" and groups.max() + 1 < len(groups):
            lab.used.notes.append(
                f"With split: {self.split}, copies of an image or members of a group can fall on "
                "both sides of the split, which flatters the result; `grouped` keeps them together."
            )
        return labelled, groups


class FoldedProbe(Probe):
    folds: Folds = 5
    """How many folds; fewer are used where no class has as many samples."""
    seed: Seed = 42
    """Seeds the folds."""

    def fold_of_each(self, lab: Lab, labelled: Labelled, groups: Integers) -> Integers:
        units = groups.max() + 1 if self.split == "grouped" else len(groups)
        folds = int(min(self.folds, np.bincount(labelled.classes).max(), units))
        if folds < self.folds:
            lab.used.notes.append(f"The samples allow only {folds} of the {self.folds} folds.")
        fitted = lab.fit("splits:folds_of", labelled.classes, groups, self.split, folds, self.seed)
        return fitted["fold"]
