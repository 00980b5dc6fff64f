import numpy as np

from harness.experiments.base import COSINE, NOT_NEGATIVE, Declared, Experiment
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import outcomes_of
from harness.experiments.showing import ROW, distributions, photos
from harness.metrics.intervals import estimate
from harness.metrics.ranking import paired_cosines
from harness.metrics.statistics import formula
from harness.records.exhibits import Exhibit, Gallery, Table
from harness.records.run import Metric
from harness.records.wording import counted, number, with_interval


class PairSimilarity(Experiment):
    """The cosine of each image with its own caption, and what the model sees of the first pair."""

    METRICS = {
        "mean_similarity": Declared("The mean cosine of a pair", span=COSINE, tolerance=0.005),
        "min_similarity": Declared("The least cosine of a pair", span=COSINE),
        "dimension": Declared("The length of a vector", "neither", NOT_NEGATIVE, None),
    }

    def measure(self, lab: Lab) -> Measurement:
        samples = lab.samples
        captions = samples.texts("caption")
        texts = lab.texts(captions)
        cosines = paired_cosines(lab.images(), texts)
        outcomes = outcomes_of(samples, {"cosine": cosines}, captions=captions)
        formulas = {
            "mean_similarity": formula("mean_cosine", "cosine"),
            "min_similarity": formula("min", "cosine"),
        }
        metrics = estimate(outcomes, formulas) | {"dimension": Metric(value=texts.shape[1])}

        seen = {"Image": samples.ids[0], **lab.model.inspect(samples)}
        seen |= {"Caption": captions[0], **lab.model.inspect(captions[:1])}
        weakest = np.argsort(cosines, kind="stable")[:ROW]
        shown = photos(samples, weakest, lambda row: f"{captions[row]} ({number(cosines[row])})")
        exhibits: list[Exhibit] = [
            Table(
                title="What the model sees of the first pair",
                columns=["Step", "Value"],
                rows=[[step, value] for step, value in seen.items()],
            ),
            Gallery(title="The pairs, weakest first", rows=[("", shown)]),
        ]
        if len(samples) > 2 * ROW:
            exhibits.append(distributions("Cosines of the pairs", "Cosine", {"pairs": cosines}))
        return Measurement(
            outcomes,
            metrics,
            "mean_similarity",
            f"Over {counted(len(samples), 'pair')}, the mean cosine of an image with its own "
            f"caption is {with_interval(metrics['mean_similarity'])}, "
            f"in {texts.shape[1]:,} dimensions.",
            exhibits,
            hint=f"weakest pair: {samples.ids[weakest[0]]} with {captions[weakest[0]]!r}",
        )
