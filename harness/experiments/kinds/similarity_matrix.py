from typing import Any

import numpy as np

from harness.errors import DataError, listing
from harness.experiments.base import NOT_NEGATIVE, Declared, Experiment
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import codes, distinct_images, outcomes_of
from harness.experiments.showing import MOST_MATRIX_SIDE, mistakes, share
from harness.metrics.intervals import estimate
from harness.metrics.ranking import Contest, contest
from harness.metrics.statistics import formula
from harness.records.exhibits import Matrix
from harness.records.wording import counted


class SimilarityMatrix(Experiment):
    """Every image against every caption: does each pair beat its rivals?"""

    METRICS = {
        "diagonal_dominance": Declared("The share of pairs that win their row and their column"),
        "text_to_image": Declared("The share of pairs whose image is the best for their caption"),
        "image_to_text": Declared("The share of pairs whose caption is the best for their image"),
        "min_margin": Declared(
            "The least lead of a pair over its best rival in either direction", span=(-2, 2)
        ),
        "contrastive_loss": Declared(
            "Symmetric InfoNCE at the model's temperature", "lower", NOT_NEGATIVE, 0.02, 0.05
        ),
    }

    def measure(self, lab: Lab) -> Measurement:
        samples = lab.samples
        captions = samples.texts("caption")
        image_of, distinct = distinct_images(samples)
        text_of, wordings = codes(captions)
        pairs = np.unique(np.column_stack([image_of, text_of]), axis=0)
        for side, others, names in ((0, wordings, distinct.ids), (1, distinct, wordings)):
            if (matches := np.bincount(pairs[:, side])).max() == len(others):
                raise DataError(
                    f"in dataset {samples.name!r}, {names[matches.argmax()]!r} has no rival: "
                    "a similarity matrix needs two or more different images and captions"
                )

        texts, images = lab.texts(wordings), lab.images(distinct)
        scale = lab.model.logit_scale()

        def remembered(*inputs: Any) -> Contest:
            return Contest(**lab.remember(lambda: vars(contest(*inputs)), *inputs))

        by_image = remembered(images, texts, image_of, text_of, scale or 1)
        by_text = remembered(texts, images, text_of, image_of, scale or 1)
        margins = np.minimum(by_image.margin, by_text.margin)
        columns = {
            "diagonal_dominance": margins > 0,
            "text_to_image": by_text.margin > 0,
            "image_to_text": by_image.margin > 0,
        }
        formulas = {name: formula("rate", name) for name in columns}
        formulas["min_margin"] = formula("min", "margin")
        if scale:
            formulas["contrastive_loss"] = formula("mean_loss", "loss")
        loss = -(by_image.probability + by_text.probability) / 2
        outcomes = outcomes_of(
            samples, {**columns, "margin": margins, "loss": loss}, captions=captions
        )
        metrics = estimate(outcomes, formulas)

        def beaten_by(row: int) -> str:
            if by_image.margin[row] <= 0:
                return f"{captions[row]!r} lost to {wordings[by_image.rival[row]]!r}"
            return f"{captions[row]!r} prefers {distinct.ids[by_text.rival[row]]}"

        weakest = np.argsort(margins, kind="stable")[:MOST_MATRIX_SIDE]
        rows, cells = np.unique(image_of[weakest]), np.unique(text_of[weakest])
        whole = len(weakest) == len(samples)
        heat_map = Matrix(
            title="Cosines of images and captions" + ("" if whole else ": the weakest pairs"),
            row_axis="Image",
            column_axis="Caption",
            value_axis="Cosine",
            rows=[distinct.ids[row] for row in rows],
            columns=[wordings[cell] for cell in cells],
            values=(images[rows] @ texts[cells].T).astype(float).round(4).tolist(),
        )
        return Measurement(
            outcomes,
            metrics,
            "diagonal_dominance",
            f"Of {counted(len(samples), 'pair')}, {share(metrics['diagonal_dominance'])} beat "
            "every rival caption and every rival image.",
            [heat_map, *mistakes(samples, margins <= 0, margins, beaten_by)],
            hint=f"weakest pairs: {listing([samples.ids[row] for row in weakest[:3]])}",
            unmeasured={"contrastive_loss": "the model has no logit_scale"},
        )
