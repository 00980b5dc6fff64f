from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import model_validator

from harness.errors import DataError, listing
from harness.experiments.base import Declared, Experiment
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import codes, joined, outcomes_of
from harness.experiments.showing import distributions, mistakes, share
from harness.metrics.intervals import estimate
from harness.metrics.ranking import TIE, paired_cosines
from harness.metrics.statistics import formula
from harness.records.base import Text, Texts
from harness.records.wording import counted

_WINOGROUND = {
    "text_score": Declared("The share of `pairs` in which both images prefer their own caption"),
    "image_score": Declared("The share of `pairs` in which both captions prefer their own image"),
    "group_score": Declared("The share of `pairs` in which all four choices are right"),
}


class CaptionChoice(Experiment):
    """Each image's caption against its own hard negatives, as in SugarCrepe; or two images against
    two captions, as in Winoground. A tie is a miss."""

    METRICS = {
        "accuracy": Declared("The share of images that prefer their caption to every negative"),
        "mean_margin": Declared(
            "The mean lead of the caption over its best negative", span=(-2, 2), tolerance=0.003
        ),
    } | _WINOGROUND

    negatives: Texts | Text = "negative"
    """The columns of wrong captions. A cell may hold a list of them."""
    pairs: Text | None = None
    """In place of `negatives`: a column that has each of its values in exactly two rows."""

    @model_validator(mode="after")
    def _one_source_of_rivals(self) -> Self:
        if self.pairs and "negatives" in self.model_fields_set:
            raise ValueError("give `negatives` or `pairs`, not both")
        return self

    def measure(self, lab: Lab) -> Measurement:
        samples = lab.samples
        captions = samples.texts("caption")
        partner = self._partners(lab) if self.pairs else None
        rivals = self._negatives(lab) if partner is None else [[captions[row]] for row in partner]
        if same := [
            id for id, own, each in zip(samples.ids, captions, rivals, strict=True) if own in each
        ]:
            raise DataError(f"the caption of {listing(same)} is also one of its wrong captions")

        owner = np.repeat(np.arange(len(samples)), [len(each) for each in rivals])
        wrong = [text for each in rivals for text in each]
        right_vectors, wrong_vectors, images = lab.texts(captions), lab.texts(wrong), lab.images()
        own, rival = (
            paired_cosines(images, right_vectors),
            paired_cosines(images[owner], wrong_vectors),
        )
        best = np.lexsort((-rival, owner))[np.searchsorted(owner, np.arange(len(samples)))]
        margin = own - rival[best]
        outcomes = outcomes_of(
            samples, {"right": margin > TIE, "margin": margin}, captions=captions
        )
        formulas = {"accuracy": formula("rate", "right"), "mean_margin": formula("mean", "margin")}
        if partner is not None:
            by_image, by_caption = margin > TIE, own - rival[partner] > TIE
            text, image = by_image & by_image[partner], by_caption & by_caption[partner]
            outcomes = outcomes.with_columns(
                text_score=text, image_score=image, group_score=text & image
            )
            pair = codes(samples.texts(str(self.pairs)))[0]
            outcomes = replace(outcomes, groups=joined(outcomes.groups, pair))
            formulas |= {name: formula("rate", name) for name in _WINOGROUND}
        lab.depends_on(
            "the wrong captions", sorted(zip(captions, map(sorted, rivals), strict=True))
        )
        metrics = estimate(outcomes, formulas)

        summary = (
            f"Of {counted(len(samples), 'image')}, {share(metrics['accuracy'])} prefer their own "
            "caption to every wrong one"
        )
        if partner is not None:
            summary += f", and {share(metrics['group_score'])} of the pairs are wholly right"
        return Measurement(
            outcomes,
            metrics,
            "accuracy" if partner is None else "group_score",
            summary + ".",
            [
                distributions(
                    "The true caption's lead",
                    "Cosine, less the best wrong one's",
                    {"images": margin},
                ),
                *mistakes(
                    samples,
                    margin <= TIE,
                    margin,
                    lambda row: f"chose {wrong[best[row]]!r} over {captions[row]!r}",
                ),
            ],
            unmeasured=dict.fromkeys(_WINOGROUND, "it needs `pairs`"),
        )

    def _negatives(self, lab: Lab) -> list[list[str]]:
        samples = lab.samples
        columns = [self.negatives] if isinstance(self.negatives, str) else self.negatives
        cells = zip(*map(samples.lists, columns), strict=True)
        rivals = [[text for cell in row for text in cell] for row in cells]
        if bare := [id for id, each in zip(samples.ids, rivals, strict=True) if not each]:
            raise DataError(f"dataset {samples.name!r} has no wrong caption for {listing(bare)}")
        return rivals

    def _partners(self, lab: Lab) -> np.ndarray:
        pair, names = codes(lab.samples.texts(str(self.pairs)))
        if odd := [names[place] for place in np.flatnonzero(np.bincount(pair) != 2)]:
            raise DataError(f"pairs: these values do not have exactly two rows: {listing(odd)}")
        both = np.argsort(pair, kind="stable").reshape(-1, 2)
        return np.asarray(both.sum(axis=1)[pair] - np.arange(len(pair)))
