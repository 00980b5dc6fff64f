from typing import Annotated

import numpy as np
from pydantic import Field

from harness.errors import DataError
from harness.experiments.base import MOST_TO_FIT, Declared, Experiment, Seed
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.sampling import Labelled, outcomes_of
from harness.experiments.showing import MOST_POINTS, ROW, photos, share
from harness.metrics.intervals import estimate
from harness.metrics.statistics import formula
from harness.records.base import Floats, Integers, Texts
from harness.records.exhibits import Gallery, Scatter, Series
from harness.records.outcomes import lowest
from harness.records.wording import with_interval

MOST_EXAMINED = 5000
MOST_SHOWN = 8


class Clustering(Experiment):
    """k-means, against the labels where there are any."""

    MOST_SAMPLES = MOST_TO_FIT
    # Float noise can send k-means to another local optimum, hence the wide tolerances.
    METRICS = {
        "nmi": Declared("Normalised mutual information with the labels", tolerance=0.05),
        "ari": Declared("The adjusted Rand index", span=(-1, 1), tolerance=0.08),
        "purity": Declared(
            "The share of images with their cluster's commonest label", tolerance=0.05
        ),
        "silhouette": Declared(
            "The mean silhouette by cosine distance, of up to 5,000 images",
            span=(-1, 1),
            tolerance=0.03,
        ),
    }

    clusters: Annotated[int, Field(ge=2, le=10_000)] | None = None
    """How many clusters; by default, as many as there are labels."""
    keywords: Texts | None = None
    """Each cluster is named by the nearest of these."""
    seed: Seed = 42
    """Seeds the ten starts of k-means."""

    def measure(self, lab: Lab) -> Measurement:
        samples = lab.samples
        labelled = Labelled.if_any(samples)
        count = self.clusters or (len(labelled.names) if labelled else 0)
        if not count:
            raise DataError(f"dataset {samples.name!r} has no labels, so say how many `clusters`")
        if count >= min(len(set(samples.digests)), MOST_EXAMINED):
            raise DataError(f"dataset {samples.name!r} has too few images for {count} clusters")
        keywords = lab.texts(self.keywords) if self.keywords else None
        lab.depends_on("the samples' order", samples.digests)

        outcomes = outcomes_of(samples, {}, labelled.labels if labelled else None)
        examined, vectors = lowest(outcomes.keys, MOST_EXAMINED), lab.images()
        fitted = lab.fit("clusters:kmeans", vectors, count, self.seed, examined)
        cluster, (silhouette, counted) = fitted["cluster"], np.zeros((2, len(samples)))
        silhouette[examined], counted[examined] = fitted["silhouette"], 1
        outcomes = outcomes.with_columns(cluster=cluster, silhouette=silhouette, examined=counted)
        formulas = {"silhouette": formula("mean_cosine", "silhouette", weight="examined")}
        if labelled:
            commonest = [
                np.bincount(labelled.classes[cluster == c], minlength=1).argmax()
                for c in range(count)
            ]
            pure = np.array(commonest)[cluster] == labelled.classes
            outcomes = outcomes.with_columns(label=labelled.classes, pure=pure)
            formulas = {
                "nmi": formula("nmi", "cluster", "label"),
                "ari": formula("ari", "cluster", "label"),
                "purity": formula("rate", "pure"),
            } | formulas
        metrics = estimate(outcomes, formulas)

        sizes = np.bincount(cluster, minlength=count)
        names = {}
        for place, c in enumerate(np.argsort(-sizes, kind="stable")[:MOST_SHOWN].tolist(), 1):
            names[c] = f"Cluster {place}"
            if self.keywords and keywords is not None:
                names[c] = f"{place}. {self.keywords[(keywords @ fitted['centres'][c]).argmax()]}"
        typical = {
            c: [row for row in examined[np.argsort(-fitted["silhouette"])] if cluster[row] == c][
                :ROW
            ]
            for c in names
        }
        rows = [
            (
                f"{name} ({sizes[c]:,})",
                photos(samples, typical[c], lambda row: outcomes.truths[row]),
            )
            for c, name in names.items()
        ]
        pinned = {rows[0]: samples.digests[rows[0]] for rows in typical.values() if rows}
        summary = (
            f"{count} clusters have a mean silhouette of {with_interval(metrics['silhouette'])}."
        )
        if labelled:
            summary = (
                f"In {count} clusters, {share(metrics['purity'])} of the images have their "
                f"cluster's commonest label, and the NMI is {with_interval(metrics['nmi'])}."
            )
        return Measurement(
            outcomes,
            metrics,
            "nmi" if labelled else "silhouette",
            summary,
            [
                _map(fitted["map"], examined, cluster[examined], names, pinned),
                Gallery(title="Typical images of the largest clusters", rows=rows),
            ],
            unmeasured=dict.fromkeys(["nmi", "ari", "purity"], "the dataset has no labels"),
            spans={"purity": (np.bincount(labelled.classes).max() / len(samples), 1)}
            if labelled
            else {},
        )


def _map(
    places: Floats, rows: Integers, cluster: Integers, names: dict[int, str], pinned: dict[int, str]
) -> Scatter:
    places = places.round(4)
    shown, of = places[:MOST_POINTS], cluster[:MOST_POINTS]
    clouds = {name: shown[of == c] for c, name in names.items()}
    clouds["Other clusters"] = shown[~np.isin(of, list(names))]
    return Scatter(
        title="The clusters on the first two principal components",
        x_axis="First component",
        y_axis="Second component",
        series=[
            Series(name=name, x=cloud[:, 0].tolist(), y=cloud[:, 1].tolist())
            for name, cloud in clouds.items()
            if len(cloud)
        ],
        photos=[(*places[rows == row][0].tolist(), image) for row, image in pinned.items()],
    )
