import numpy as np

from harness.errors import ModelError, listing
from harness.experiments.base import COSINE, Declared, Experiment
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import codes, first_rows, outcomes_of
from harness.experiments.showing import ROW, photos
from harness.metrics.intervals import estimate
from harness.metrics.ranking import nearest, paired_cosines
from harness.metrics.statistics import formula
from harness.records.base import Floats, Integers, Text, Vectors
from harness.records.exhibits import Bars, Exhibit, Gallery
from harness.records.outcomes import lowest
from harness.records.wording import counted, number

NEIGHBOURS = 10
MOST_QUERIES = 2000


class Parity(Experiment):
    """Do two models give the same vectors? Its metrics are differences already, so it has no
    `_delta`. Where both would read one cached vector, one is embedded afresh."""

    METRICS = {
        "image_min_cosine": Declared("The least cosine of an image", "higher", COSINE, 0.002),
        "image_mean_cosine": Declared("The mean cosine of the images", "higher", COSINE, 0.001),
        "text_min_cosine": Declared("The least cosine of a caption", "higher", COSINE, 0.002),
        "text_mean_cosine": Declared("The mean cosine of the captions", "higher", COSINE, 0.001),
        "neighbour_overlap": Declared(
            "The share of an image's 10 nearest that both agree on, for up to 2,000 images",
            tolerance=0.03,
        ),
    }

    reference: Text
    """The model to match. It gets no case of its own."""

    @property
    def has_deltas(self) -> bool:
        return False

    def measure(self, lab: Lab) -> Measurement:
        samples = lab.samples
        captions = samples.texts("caption") if samples.has("caption") else None
        other = lab.on(self.reference).model
        ours = lab.images()
        theirs = other.independent_of(lab.model, "image").images(samples)
        if ours.shape != theirs.shape:
            raise ModelError(
                f"its vectors have {ours.shape[1]} dimensions and those of {self.reference} "
                f"{theirs.shape[1]}; to compare different models, give another kind a `reference`"
            )
        cosines = {"image": paired_cosines(ours, theirs)}
        if captions and lab.model.has_text and other.has_text:
            texts = other.independent_of(lab.model, "text").texts(captions)
            cosines["text"] = paired_cosines(lab.texts(captions), texts)
        outcomes = outcomes_of(samples, dict(cosines), captions=captions)
        formulas = {}
        for modality in cosines:
            formulas[f"{modality}_min_cosine"] = formula("min", modality)
            formulas[f"{modality}_mean_cosine"] = formula("mean_cosine", modality)

        distinct = first_rows(codes(samples.digests)[0])
        if len(distinct) > 1:
            asked = lowest(outcomes.keys[distinct], MOST_QUERIES)
            pair = [v if len(distinct) == len(v) else v[distinct] for v in (ours, theirs)]
            overlap, counts = np.zeros((2, len(samples)))
            overlap[distinct[asked]], counts[distinct[asked]] = _overlap(pair[0], pair[1], asked), 1
            outcomes = outcomes.with_columns(overlap=overlap, asked=counts)
            formulas["neighbour_overlap"] = formula("rate", "overlap", weight="asked")
        metrics = estimate(outcomes, formulas)

        worst = np.argsort(cosines["image"], kind="stable")[:ROW]
        shown = photos(samples, worst, lambda row: number(cosines["image"][row]))
        exhibits: list[Exhibit] = [_agreement(cosines)]
        if cosines["image"].min() < 0.999999:
            exhibits.append(Gallery(title="The images that agree least", rows=[("", shown)]))
        least = " and ".join(f"{number(each.min())} for {m}s" for m, each in cosines.items())
        weaker = min(cosines, key=lambda modality: cosines[modality].min().round(6))
        names = captions if captions and weaker == "text" else samples.ids
        furthest = [repr(names[row]) for row in np.argsort(cosines[weaker], kind="stable")[:3]]
        return Measurement(
            outcomes,
            metrics,
            f"{weaker}_min_cosine",
            f"Over {counted(len(samples), 'sample')}, the least cosine to the vectors of "
            f"{self.reference} is {least}.",
            exhibits,
            hint=f"furthest {weaker}s: {listing(furthest)}",
            unmeasured={
                "text_": "a model has no text tower" if captions else "there are no captions"
            },
            spans={"neighbour_overlap": (1, 1)} if len(distinct) <= NEIGHBOURS + 1 else {},
        )


def _overlap(ours: Vectors, theirs: Vectors, asked: Integers) -> Floats:
    count = min(NEIGHBOURS, len(ours) - 1)
    a, b = (nearest(vectors[asked], vectors, count, asked)[0] for vectors in (ours, theirs))
    return np.asarray((a[:, :, None] == b[:, None, :]).sum(axis=(1, 2)) / count)


def _agreement(cosines: dict[str, Floats]) -> Bars:
    floors = (0.99999, 0.9999, 0.999, 0.99, 0.9)
    pooled = np.concatenate(list(cosines.values()))
    counts = np.bincount((pooled[:, None] < floors).sum(axis=1), minlength=len(floors) + 1)
    return Bars(
        title="Vectors by their cosine to the reference's",
        axis="Vectors",
        labels=[*(f"{floor} and up" for floor in floors), f"below {floors[-1]}"],
        values=counts.tolist(),
    )
