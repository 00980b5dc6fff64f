from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from harness.data.images import size_of
from harness.data.samples import Samples
from harness.errors import DataError, listing
from harness.experiments.base import MOST_TO_FIT, NOT_NEGATIVE, Declared, Experiment
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import Labelled, codes, first_rows, outcomes_of
from harness.experiments.showing import MOST_BARS, distributions, photos, side_of
from harness.metrics.intervals import estimate
from harness.metrics.ranking import nearest
from harness.metrics.statistics import formula
from harness.metrics.weighted import auc
from harness.records.base import Floats, Integers, Text
from harness.records.exhibits import Bars, Gallery, Photo
from harness.records.run import Metric
from harness.records.wording import counted, number, with_interval

NEIGHBOURS = 10
AGREEMENT = 0.8
MOST_SHOWN = 8
_SHORTCUTS = {"aspect_ratio": "aspect ratio", "size": "size in pixels"}
_FINDINGS = {
    "exact_duplicates": ("exact copy", "exact copies"),
    "near_duplicates": ("near copy", "near copies"),
    "conflicting_labels": ("copy under another label", "copies under another label"),
    "shared_images": ("image also in the other dataset", "images also in the other dataset"),
    "suspect_labels": ("likely wrong label", "likely wrong labels"),
}


def _count(meaning: str, tolerance: float) -> Declared:
    return Declared(meaning, "lower", NOT_NEGATIVE, tolerance, 0.1 * tolerance)


@dataclass(frozen=True)
class _Links:
    """Some samples, each with the row that it resembles."""

    rows: Integers
    others: Integers
    cosines: Floats


class DataAudit(Experiment):
    """Faults of the dataset that can flatter or hurt a score. Rows with one id and one label
    count once."""

    MOST_SAMPLES = MOST_TO_FIT
    DATASET_KEYS = ("data", "against")
    METRICS = {
        "exact_duplicates": _count("Images whose bytes repeat those of an earlier image", 0),
        "near_duplicates": _count("Other images within `near` of an earlier image", 1),
        "conflicting_labels": _count("Exact and near copies whose label is not their twin's", 0),
        "shared_images": _count("Images with an exact or near copy in `against`", 0),
        "suspect_labels": _count("Images of whose 10 nearest, 8 share another label", 2),
        # No model moves these three, so they are not compared with a baseline.
        "class_balance": Declared("The smallest class's size over the largest's", tolerance=None),
        "aspect_ratio_auc": Declared(
            "How well width over height alone tells a class from the rest; the best class",
            "lower",
            (0.5, 1),
            None,
        ),
        "size_auc": Declared("The same for the number of pixels", "lower", (0.5, 1), None),
    }

    against: Text | None = None
    """Another dataset, such as the training set, in which no image of `data` should be."""
    near: Annotated[float, Field(gt=0, le=1)] = 0.98
    """The cosine from which two images are near copies."""

    def measure(self, lab: Lab) -> Measurement:
        listed = lab.samples
        labels = listed.texts("label") if listed.has("label") else listed.ids
        entries = [f"{id}\0{label}" for id, label in zip(listed.ids, labels, strict=True)]
        samples = listed.take(first_rows(codes(entries)[0]))
        other = lab.dataset(self.against) if self.against else None
        if len(samples) < 2:
            raise DataError(f"dataset {samples.name!r} has one image, so there is nothing to audit")
        labelled = Labelled.if_any(samples)

        vectors, every = lab.images(samples), np.arange(len(samples))
        count = min(NEIGHBOURS, len(samples) - 1)
        found = lab.fit("ranking:neighbours", vectors, count)
        neighbours, cosines = found["rows"], found["cosines"]
        image = codes(samples.digests)[0]
        original = first_rows(image)[image]
        exact = every[original != every]
        is_near = (cosines >= self.near) & (neighbours < every[:, None])
        near = every[is_near.any(axis=1) & (original == every)]
        place = is_near[near].argmax(axis=1)
        links = {
            "exact_duplicates": _Links(exact, original[exact], np.ones(len(exact))),
            "near_duplicates": _Links(near, neighbours[near, place], cosines[near, place]),
        }
        if labelled:
            rows, twins, alike = (
                np.concatenate([getattr(each, part) for each in links.values()])
                for part in ("rows", "others", "cosines")
            )
            differ = labelled.classes[rows] != labelled.classes[twins]
            links["conflicting_labels"] = _Links(rows[differ], twins[differ], alike[differ])
        if labelled and np.bincount(labelled.classes).max() >= AGREEMENT * NEIGHBOURS:
            links["suspect_labels"] = _suspects(labelled.classes, neighbours, cosines)
        if other:
            twin, cosine = nearest(vectors, lab.images(other), 1)
            shared = every[cosine[:, 0] >= min(self.near, 1 - 1e-5)]
            links["shared_images"] = _Links(shared, twin[shared, 0], cosine[shared, 0])

        flags = {name: np.isin(every, each.rows) for name, each in links.items()}
        outcomes = outcomes_of(samples, flags, labelled.labels if labelled else None)
        metrics = estimate(outcomes, {name: formula("count", name) for name in flags})
        result = Measurement(outcomes, metrics, "exact_duplicates", "", samples=samples)
        result.exhibits = [
            _pairs(name, each, samples, other if other and name == "shared_images" else samples)
            for name, each in links.items()
            if len(each.rows)
        ]
        closest = {"images": cosines[:, 0]}
        result.exhibits.append(distributions("Each image's nearest other", "Cosine", closest))
        faults = [
            counted(len(each.rows), *_FINDINGS[name])
            for name, each in links.items()
            if len(each.rows)
        ]
        result.summary = (
            f"Among {len(samples):,} images, the audit finds {listing(faults) or 'no copies'}."
        )
        if labelled:
            _add_class_findings(result, lab, samples, labelled)
        result.unmeasured = dict.fromkeys(self.METRICS, "it needs two or more labels")
        result.unmeasured["suspect_labels"] = "it needs two labels, one of them on 8 or more images"
        result.unmeasured["shared_images"] = "there is no dataset to check `against`"
        return result


def _suspects(classes: Integers, neighbours: Integers, cosines: Floats) -> _Links:
    votes = classes[neighbours]
    support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
    every, best = np.arange(len(classes)), support.argmax(axis=1)
    outvoted = (support[every, best] >= AGREEMENT * NEIGHBOURS) & (votes[every, best] != classes)
    # A class of a few images is outvoted however right its labels are.
    rows = every[outvoted & (np.bincount(classes)[classes] > NEIGHBOURS / 2)]
    return _Links(rows, neighbours[rows, best[rows]], cosines[rows, best[rows]])


def _pairs(name: str, links: _Links, samples: Samples, others: Samples) -> Gallery:
    def photo(source: Samples, row: int) -> list[Photo]:
        one = source.take([row])
        return photos(
            one, [0], lambda _: ", ".join(one.lists("label")[0]) if one.has("label") else ""
        )

    rows = [
        (
            f"Cosine {number(links.cosines[k])}",
            photo(samples, links.rows[k]) + photo(others, links.others[k]),
        )
        for k in np.argsort(-links.cosines, kind="stable")[:MOST_SHOWN]
    ]
    title = _FINDINGS[name][1].capitalize() + ", each beside the image it resembles"
    return Gallery(title=title, rows=rows)


def _add_class_findings(
    result: Measurement, lab: Lab, samples: Samples, labelled: Labelled
) -> None:
    counts = np.bincount(labelled.classes)
    result.metrics["class_balance"] = Metric(value=counts.min() / counts.max())
    order = np.argsort(-counts, kind="stable")[:MOST_BARS]
    names = [labelled.names[place] for place in order]
    result.exhibits.append(
        Bars(
            title="Images in each class", axis="Images", labels=names, values=counts[order].tolist()
        )
    )

    def sizes() -> dict[str, np.ndarray]:
        return {"": np.array([size_of(image.read()) for image in samples.images], dtype=float)}

    width, height = lab.remember(sizes, samples.digests)[""].T
    candidates = [place for place in order if counts[place] >= min(NEIGHBOURS, counts.max())]
    ones = np.ones((1, len(samples)))
    for name, values in (("aspect_ratio", width / height), ("size", width * height)):
        sides = {place: (labelled.classes == place).astype(float) for place in candidates}
        aucs = {place: float(auc(ones, values, side)[0]) for place, side in sides.items()}
        best = max(aucs, key=lambda place: abs(aucs[place] - 0.5))
        signed, is_class = values * (1 if aucs[best] >= 0.5 else -1), f"{name} class"
        result.outcomes = result.outcomes.with_columns(**{name: signed, is_class: sides[best]})
        result.metrics |= estimate(result.outcomes, {f"{name}_auc": formula("auc", name, is_class)})
        # The best of several classes is flattered, so the bar is above chance.
        if side_of(metric := result.metrics[f"{name}_auc"], 0.55) > 0:
            result.headline = f"{name}_auc"
            result.summary += (
                f" The {_SHORTCUTS[name]} alone tells {labelled.names[best]!r} from the rest with "
                f"an AUC of {with_interval(metric)}, a shortcut that a model may take."
            )
