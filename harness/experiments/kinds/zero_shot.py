import numpy as np
from numpy.typing import ArrayLike

from harness.errors import DataError, listing
from harness.experiments.base import Declared
from harness.experiments.classes import Worded
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import outcomes_of
from harness.experiments.showing import Confusion, mistakes, share
from harness.metrics.intervals import estimate
from harness.metrics.ranking import contest, precision_at_positives, score_blocks
from harness.metrics.statistics import formula
from harness.records.base import Integers, Text, Vectors
from harness.records.exhibits import Bars, Exhibit
from harness.records.wording import counted


class ZeroShot(Worded):
    """Classifying images by their nearest prompt, with no training."""

    METRICS = {
        "top1": Declared("The share of images whose best class is a true one"),
        "top5": Declared("The share of images with a true class among their best five"),
        "balanced_accuracy": Declared("The mean over classes of each class's `top1`"),
        "confidence": Declared("The mean softmax probability of the true class"),
        "calibration_error": Declared(
            "How far the best class's probability is from its accuracy, in 15 equal bins",
            "lower",
            tolerance=0.03,
        ),
        "map": Declared("With several labels: the mean over classes of average precision"),
    }

    true_labels: Text | None = None
    """A column with each image's true labels, where it may have several; by default `label`."""

    def measure(self, lab: Lab) -> Measurement:
        samples = lab.samples
        lists = samples.lists(column := self.true_labels or "label")
        if bare := [id for id, labels in zip(samples.ids, lists, strict=True) if not labels]:
            raise DataError(f"dataset {samples.name!r} has no label for {listing(bare)}")
        labels = [label for labels in lists for label in labels]
        own = samples.classes if column.casefold() == "label" else []
        classes = self.word_classes(samples, labels, own)
        counts = np.fromiter(map(len, lists), dtype=np.int64, count=len(lists))
        asked, right = np.repeat(np.arange(len(samples)), counts), classes.index(labels)
        several, wrong_ones = counts.max() > 1, len(classes.names) - counts.min()
        if wrong_ones < 1:
            raise DataError("every image has every label, so none can be wrong")

        prompts, images = classes.vectors(lab), lab.images()
        scale = lab.model.logit_scale()
        result = contest(images, prompts, asked, right, scale or 1)
        best = np.lexsort((-result.own, asked))[np.cumsum(counts) - counts]
        truth, rank, margin = right[best], result.rank[best], result.margin[best]
        predicted = np.where(rank == 1, truth, result.rival[best])

        columns: dict[str, ArrayLike] = {"top1": rank == 1, "class": truth, "predicted": predicted}
        formulas = {"top1": formula("rate", "top1")}
        if wrong_ones >= 5:
            columns["top5"], formulas["top5"] = rank <= 5, formula("rate", "top5")
        if several:
            columns |= _average_precision(images, prompts, asked, right)
            formulas["map"] = formula("rate", "precision", weight="precision weight")
        else:
            formulas["balanced_accuracy"] = formula("balanced_rate", "top1", "class")
        if scale and not several:
            columns["confidence"] = np.exp(result.probability)
            columns["certainty"] = np.exp(result.probability + scale * np.maximum(-margin, 0))
            formulas["confidence"] = formula("rate", "confidence")
            formulas["calibration_error"] = formula("calibration_error", "certainty", "top1")
        truths = [", ".join(sorted(each)) for each in lists] if several else labels
        outcomes = outcomes_of(samples, columns, truths)
        metrics = estimate(outcomes, formulas)

        confusion = Confusion(classes.names, truth, predicted)
        exhibits: list[Exhibit] = [confusion.matrix(), confusion.accuracy_by_class()]
        if len(np.unique(truth)) == 1:
            cosines = prompts @ images[0]
            exhibits = [_ranked_labels(samples.ids[0], classes.names, cosines, right[asked == 0])]
        exhibits += mistakes(
            samples,
            rank > 1,
            margin,
            lambda row: f"{truths[row]}, taken for {classes.names[predicted[row]]}",
        )
        no_probability = "images have several labels" if several else "the model has no logit_scale"
        return Measurement(
            outcomes,
            metrics,
            "top1",
            f"Choosing among {len(classes.names):,} classes, the model is right on "
            f"{share(metrics['top1'])} of {counted(len(samples), 'image')}.",
            exhibits,
            hint=confusion.hint(),
            unmeasured={
                "top5": f"it cannot fail among {len(classes.names)} classes",
                "balanced_accuracy": "images have several labels; use `map`",
                "confidence": no_probability,
                "calibration_error": no_probability,
                "map": "no image has several labels",
            },
        )


def _average_precision(
    images: Vectors, prompts: Vectors, asked: Integers, right: Integers
) -> dict[str, ArrayLike]:
    """Each image's part in the mean average precision, so that their weighted mean is exact."""
    precision, weight = np.zeros((2, len(images)))
    present = np.unique(right)
    for block, scores in score_blocks(prompts[present], images):
        for label, row in zip(present[block], scores, strict=True):
            positives = np.unique(asked[right == label])
            precision[positives] += precision_at_positives(row, positives) / len(positives)
            weight[positives] += 1 / len(positives)
    return {"precision": precision / weight, "precision weight": weight}


def _ranked_labels(image: str, names: list[str], cosines: Vectors, true: Integers) -> Bars:
    order = np.argsort(-cosines, kind="stable")[:20]
    return Bars(
        title=f"The classes ranked for {image}",
        axis="Cosine",
        labels=[names[place] for place in order],
        values=cosines[order].astype(float).round(4).tolist(),
        marked=np.flatnonzero(np.isin(order, true)).tolist(),
        marked_as="true class",
    )
