import numpy as np
from pydantic import PositiveInt

from harness.data.samples import Samples
from harness.errors import DataError, listing
from harness.experiments.folds import FoldedProbe, held_out
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import Labelled, outcomes_of
from harness.experiments.showing import Confusion, mistakes, share
from harness.metrics.intervals import estimate
from harness.metrics.statistics import formula
from harness.records.base import Flags, Text
from harness.records.wording import counted


class LinearProbe(FoldedProbe):
    """Logistic regression and nearest neighbours on frozen vectors. The regularisation is chosen
    on inner folds of the training samples."""

    DATASET_KEYS = ("data", "test")
    METRICS = {
        "accuracy": held_out("The held-out accuracy of logistic regression"),
        "balanced_accuracy": held_out("The mean over classes of each class's `accuracy`"),
        "knn_accuracy": held_out("The held-out accuracy of a vote of the nearest neighbours"),
    }

    test: Text | None = None
    """A dataset to test on, in place of folds. Copies and groups of it are left out of training."""
    shots: PositiveInt | None = None
    """Train on this many samples of each class, drawn with `seed`; by default, on all."""
    neighbours: PositiveInt = 10
    """How many neighbours vote; at most `shots`."""

    def measure(self, lab: Lab) -> Measurement:
        labelled, groups = self.training_data(lab, fewest=1 if self.test else 2)
        tested, truth, labels = lab.samples, labelled.classes, labelled.labels
        if self.test:
            tested = lab.dataset(self.test)
            labels = tested.texts("label")
            places = {label: labelled.index(label, "test") for label in set(labels)}
            truth = np.array([places[label] for label in labels])
            training = _apart_from(tested, lab)[None]
        else:
            fold = self.fold_of_each(lab, labelled, groups)
            training = fold != np.unique(fold)[:, None]
        for train in training if self.test or self.shots else ():
            self._check_training(labelled, train)
        seen = lab.images(), labelled.classes, groups, training
        unseen = lab.images(tested) if self.test else None
        settings = self.shots, self.neighbours, self.seed
        fitted = lab.fit("logistic:linear_probe", *seen, unseen, *settings)
        logistic, knn = fitted["logistic"], fitted["knn"]

        columns = {"right": logistic == truth, "knn right": knn == truth, "class": truth}
        outcomes = outcomes_of(tested, {**columns, "predicted": logistic}, labels)
        metrics = estimate(
            outcomes,
            {
                "accuracy": formula("rate", "right"),
                "balanced_accuracy": formula("balanced_rate", "right", "class"),
                "knn_accuracy": formula("rate", "knn right"),
            },
        )
        confusion = Confusion(labelled.names, truth, logistic)
        few = f" on {counted(self.shots, 'image')} a class" if self.shots else ""
        return Measurement(
            outcomes,
            metrics,
            "accuracy",
            f"Logistic regression{few} is right on {share(metrics['accuracy'])} of "
            f"{counted(len(truth), 'held-out image')}, and the nearest neighbours on "
            f"{share(metrics['knn_accuracy'])}.",
            [
                confusion.matrix(),
                *mistakes(
                    tested,
                    logistic != truth,
                    (knn == truth).astype(float),
                    lambda row: f"{labels[row]}, taken for {labelled.names[logistic[row]]}",
                ),
            ],
            hint=confusion.hint(),
            samples=tested,
        )

    def _check_training(self, labelled: Labelled, train: Flags) -> None:
        counts = np.bincount(labelled.classes[train], minlength=len(labelled.names))
        if short := [labelled.names[c] for c in np.flatnonzero(counts < (self.shots or 1))]:
            raise DataError(
                f"fewer than {counted(self.shots or 1, 'sample')} of {listing(short)} "
                "remain to train on once the test samples are set apart"
            )


def _apart_from(tested: Samples, lab: Lab) -> Flags:
    """The training samples that share no image and no group with the test set."""
    samples, images = lab.samples, set(tested.digests)
    leaks = np.array([image in images for image in samples.digests])
    if samples.has("group") and tested.has("group"):
        leaks |= np.isin(samples.texts("group"), tested.texts("group"))
    if leaks.any():
        lab.used.notes.append(
            f"{counted(int(leaks.sum()), 'training sample')} shared an image or a group with "
            f"{tested.name!r}, and did not train."
        )
    return ~leaks
