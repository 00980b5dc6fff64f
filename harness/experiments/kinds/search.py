from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from harness.errors import DataError, ModelError, listing
from harness.experiments.base import Declared, Experiment
from harness.experiments.index import Index
from harness.experiments.lab import Lab
from harness.experiments.measurement import Measurement
from harness.experiments.queries import Queries, Query
from harness.experiments.showing import ROW, share
from harness.metrics.intervals import estimate
from harness.metrics.ranking import nearest, retrieval
from harness.metrics.statistics import formula
from harness.records.base import Floats, SuitePath, Text, Vectors
from harness.records.exhibits import Bars, Gallery, Photo
from harness.records.wording import counted, number

_RANK = (1, np.inf)


class Search(Experiment):
    """Exact search of the dataset. A tie counts against the right answer; copies are one result."""

    DATASET_KEYS = ("data", "queries")
    MODEL_KEYS = ("reference", "gallery_model")
    METRICS = {
        "worst_rank": Declared("The worst rank of a first relevant hit", "lower", _RANK, 1, 0.2),
        "mean_rank": Declared("The mean rank of the first relevant hit", "lower", _RANK, 0, 0.05),
        "mrr": Declared("The mean reciprocal rank of the first relevant hit"),
        "hit@k": Declared(
            "The share of queries with a relevant result in the top k, "
            'which CLIP_benchmark calls "recall@k"'
        ),
        "recall@k": Declared("The mean share of a query's relevant results that are in the top k"),
        "ndcg@k": Declared("Normalised discounted cumulative gain; the gain is the grade"),
        "map@k": Declared("Mean average precision of the top k, over all relevant results"),
    }

    queries: Annotated[list[Query], Field(min_length=1)] | Text | None = None
    """A list of queries, or a dataset's name; by default, every caption of `data`."""
    judgements: SuitePath | None = None
    """In place of `queries`: a table with the columns query, id and grade (0 is irrelevant)."""
    direction: Literal["text_to_image", "image_to_text", "image_to_image"] = "text_to_image"
    """What looks for what. For `image_to_image`, an image of the same label is relevant."""
    k: Annotated[list[Annotated[int, Field(ge=1, le=1000)]], Field(min_length=1)] = [1, 5, 10]
    """The depths at which results are judged."""
    gallery_model: Text | None = None
    """The model that embeds what is searched, as for an index that an older model built."""

    @model_validator(mode="after")
    def _one_source_of_queries(self) -> Self:
        if self.judgements and self.queries:
            raise ValueError("`judgements` holds the queries too; remove `queries`")
        if self.judgements and self.direction != "text_to_image":
            raise ValueError("`judgements` are for direction: text_to_image")
        return self

    def variants(self) -> list[str]:
        return [str(k) for k in sorted(set(self.k))]

    def measure(self, lab: Lab) -> Measurement:
        index = Index(lab.samples, of_captions=self.direction == "image_to_text")
        queries = self._queries(lab, index)
        findable = np.array([len(index) - (query.itself >= 0) for query in queries.judged])
        rivals = findable - [query.count for query in queries.judged]
        if rivals.max() < 1:
            raise DataError("every result is relevant to every query, so no search can fail")

        asked = queries.vectors(lab)
        gallery = index.vectors(lab.on(self.gallery_model) if self.gallery_model else lab)
        lab.depends_on("the gallery", sorted(index.contents))
        lab.depends_on("the relevant results", queries.relevance(index))
        if asked.shape[1] != gallery.shape[1]:
            raise ModelError(
                f"the queries have {asked.shape[1]} dimensions, but the index that "
                f"{self.gallery_model} built has {gallery.shape[1]}"
            )
        depths = sorted(set(self.k))
        columns = retrieval(asked, gallery, queries.judged, depths)
        ranks = columns["rank"]
        outcomes = queries.outcomes(columns | {"reciprocal rank": 1 / ranks})
        certain = [f"hit@{k}" for k in depths if k > rivals.max()]
        certain += [f"recall@{k}" for k in depths if k >= findable.max()]
        metrics = estimate(
            outcomes,
            {
                "worst_rank": formula("max", "rank"),
                "mean_rank": formula("mean_rank", "rank"),
                "mrr": formula("rate", "reciprocal rank"),
            }
            | {name: formula("rate", name) for name in columns if name not in ["rank", *certain]},
        )

        worst = np.argsort(-ranks, kind="stable")[:8]
        first = estimate(outcomes.with_columns(first=ranks == 1), {"": formula("rate", "first")})
        span = (1, float(rivals.max() + 1))
        missed = [
            f"{queries.wording(q)!r} (rank {ranks[q]:,.0f})" for q in worst[:3] if ranks[q] > 1
        ]
        return Measurement(
            outcomes,
            metrics,
            "mrr",
            f"Among {counted(len(index), 'caption' if index.of_captions else 'image')}, the first "
            f"result is relevant for {share(first[''])} of "
            f"{counted(len(ranks), 'query', 'queries')}"
            + (f"; the worst has to look down to rank {ranks.max():,.0f}." if missed else "."),
            [_rank_bars(ranks), _top_hits(queries, index, asked, gallery, worst.tolist(), ranks)],
            hint=f"worst queries: {listing(missed)}" if missed else "",
            unmeasured=dict.fromkeys(certain, f"it cannot fail among {len(index)} results"),
            samples=queries.samples,
            spans={"worst_rank": span, "mean_rank": span, "mrr": (1 / span[1], 1)},
        )

    def _queries(self, lab: Lab, index: Index) -> Queries:
        if self.judgements:
            return Queries.judged_in(self.judgements, index)
        if isinstance(self.queries, list):
            return Queries.listed(self.queries, index)
        source = lab.dataset(self.queries or self.data)
        if self.direction == "image_to_text":
            return Queries.images_for_their_captions(source, index)
        if self.direction == "image_to_image" or (self.queries and not source.has("caption")):
            return Queries.images_for_their_label(source, index)
        return Queries.captions(source, index)


def _rank_bars(ranks: Floats) -> Bars:
    bands = {"1": 1, "2": 2, "3 to 5": 5, "6 to 10": 10, "11 to 100": 100, "over 100": np.inf}
    counts = np.bincount(np.searchsorted(list(bands.values()), ranks), minlength=3)
    return Bars(
        title="Rank of the first relevant result",
        axis="Queries",
        labels=list(bands)[: len(counts)],
        values=counts.tolist(),
    )


def _top_hits(
    queries: Queries,
    index: Index,
    asked: Vectors,
    gallery: Vectors,
    shown: list[int],
    ranks: Floats,
) -> Gallery:
    found, cosines = nearest(asked[shown], gallery, min(ROW, len(gallery)))
    rows = []
    for query, results, scores in zip(shown, found.tolist(), cosines.tolist(), strict=True):
        judged = queries.judged[query]
        hits: list[Photo] = []
        for result, score in zip(results, scores, strict=True):
            if result != judged.itself:
                # Only a result that keeps the first relevant one down is a mistake.
                ahead = len(hits) + 1 < ranks[query]
                right = result in judged.relevant or (False if ahead else None)
                hits.append(index.photo(result, number(score), right))
        heading = f"{queries.wording(query)}: first relevant at rank {ranks[query]:,.0f}"
        rows.append((heading, hits[: ROW - 1]))
    title = "The top hits" + ("" if len(shown) == len(ranks) else " of the hardest queries")
    return Gallery(title=title, rows=rows)
