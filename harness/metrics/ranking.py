"""Exact ranks by cosine, a block of queries at a time, so that no n-by-n matrix is held."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from harness.records.base import Arrays, Floats, Integers, Vectors

TIE = 1e-6
"""Scores this close are tied: float32 cannot order them."""
_BLOCK_CELLS = 1 << 23
_FEWEST_ROWS = 128
"""With fewer rows, a product is limited by reading the gallery rather than by arithmetic."""


def score_blocks(queries: Vectors, gallery: Vectors) -> Iterator[tuple[slice, Vectors]]:
    """Rows of queries with their scores, which may be edited and are overwritten by the next."""
    step = max(_FEWEST_ROWS, _BLOCK_CELLS // len(gallery))
    buffer = np.empty((min(step, len(queries)), len(gallery)), dtype=np.float32)
    copies, originals = _copies(gallery)
    for start in range(0, len(queries), step):
        block = queries[start : start + step]
        rows = slice(start, start + len(block))
        scores = np.matmul(block, gallery.T, out=buffer[: len(block)])
        # BLAS rounds the edge of a matrix differently, which would break ties of equal vectors.
        scores[:, copies] = scores[:, originals]
        yield rows, scores


def _copies(vectors: Vectors) -> tuple[Integers, Integers]:
    """The rows that repeat an earlier row, and those earlier rows; found by a 64-bit hash."""
    bits = np.ascontiguousarray(vectors, dtype=np.float32).view(np.uint32)
    factors = np.random.default_rng(0).integers(2**63, size=bits.shape[1], dtype=np.uint64) * 2 + 1
    hashes = np.einsum("ij,j->i", bits, factors, dtype=np.uint64)
    _, first, which = np.unique(hashes, return_index=True, return_inverse=True)
    copies = np.flatnonzero(first[which] != np.arange(len(bits)))
    return copies, first[which][copies]


def paired_cosines(a: Vectors, b: Vectors) -> Floats:
    """The cosine of each row with its partner, in float64."""
    ab, aa, bb = (
        np.einsum("ij,ij->i", x, y, dtype=np.float64) for x, y in ((a, b), (a, a), (b, b))
    )
    return np.asarray(np.clip(ab / np.sqrt(aa * bb), -1, 1))


def nearest(
    queries: Vectors, gallery: Vectors, k: int, own: Integers | None = None
) -> tuple[Integers, Floats]:
    """Each query's k best rows and their scores, best first, leaving out its `own` row."""
    found = np.empty((len(queries), k), dtype=np.int64)
    cosines = np.empty((len(queries), k))
    for rows, scores in score_blocks(queries, gallery):
        every = np.arange(len(scores))
        if own is not None:
            scores[every, own[rows]] = -np.inf
        for place in range(k):  # For a small k, quicker than partitioning each row.
            best = found[rows, place] = scores.argmax(axis=1)
            cosines[rows, place] = scores[every, best]
            scores[every, best] = -np.inf
    return found, cosines


def neighbours(vectors: Vectors, k: int) -> Arrays:
    """Each row's k nearest others, as named arrays that can be cached."""
    rows, cosines = nearest(vectors, vectors, k, np.arange(len(vectors)))
    return {"rows": rows, "cosines": cosines}


def log_sum_exp(scores: Vectors, top: Vectors, scale: float) -> Floats:
    """log Σ exp(scale * score) along each row, whose maximum is `top`. It overwrites `scores`."""
    scores -= top[:, None]
    scores *= np.float32(scale)
    np.maximum(scores, -80, out=scores)  # Denormal results are slow, and add nothing.
    return np.asarray(np.log(np.exp(scores, out=scores).sum(axis=1)) + scale * top.astype(float))


@dataclass(frozen=True)
class Contest:
    """For each right pair, how it fares against its query's wrong answers."""

    own: Floats
    rival: Integers
    """The best wrong answer."""
    rival_score: Floats
    rank: Integers
    """Of the query's best right answer."""
    probability: Floats
    """The softmax of the pair among itself and the wrong answers, as a logarithm."""

    @property
    def margin(self) -> Floats:
        margin = self.own - self.rival_score
        return np.where(np.abs(margin) <= TIE, 0.0, margin)


def contest(
    queries: Vectors, answers: Vectors, asked: Integers, right: Integers, scale: float
) -> Contest:
    """Pair i says that answer `right[i]` is right for query `asked[i]`; all others are wrong."""
    own, best = np.empty(len(asked)), np.full(len(queries), -np.inf, dtype=np.float32)
    rival, rank = np.empty((2, len(queries)), dtype=np.int64)
    rival_score, rival_mass = np.empty((2, len(queries)))
    order = np.argsort(asked, kind="stable")
    starts = np.searchsorted(asked[order], np.arange(len(queries) + 1))
    for rows, scores in score_blocks(queries, answers):
        pairs = order[starts[rows.start] : starts[rows.stop]]
        cells = asked[pairs] - rows.start, right[pairs]
        own[pairs] = scores[cells]
        np.maximum.at(best, asked[pairs], scores[cells])
        scores[cells] = -1e9
        rank[rows] = 1 + (scores >= best[rows, None] - TIE).sum(axis=1)
        rival[rows] = scores.argmax(axis=1)
        top = rival_score[rows] = scores[np.arange(len(scores)), rival[rows]]
        rival_mass[rows] = log_sum_exp(scores, top, scale)
    probability = -np.logaddexp(0, rival_mass[asked] - scale * own)
    return Contest(own, rival[asked], rival_score[asked], rank[asked], probability)


@dataclass(frozen=True)
class Judged:
    """One query's relevant rows of the gallery."""

    relevant: Integers
    grades: Floats | None = None
    """By default, 1 for each."""
    itself: int = -1
    """The row that is the query itself, which is never found, and so never relevant."""

    @property
    def gains(self) -> Floats:
        return np.ones(len(self.relevant)) if self.grades is None else self.grades

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.relevant != self.itself))


def retrieval(
    queries: Vectors, gallery: Vectors, judged: Sequence[Judged], depths: Sequence[int]
) -> dict[str, Floats]:
    """For each query: the `rank` of its first relevant hit, and at each depth k

    - hit@k: whether that rank is at most k;
    - recall@k: the share of the relevant rows in the top k;
    - ndcg@k: Σ grade / log2(rank + 1) over the top k, as a share of the best order's;
    - map@k: the sum of the precisions at each relevant row in the top k, over all relevant rows.
    """
    deepest = min(max(depths), len(gallery))
    discounts = 1 / np.log2(np.arange(deepest) + 2)
    ends = np.minimum(depths, deepest) - 1
    first = np.empty(len(queries))
    recall, ndcg, precision = np.zeros((3, len(queries), len(depths)))
    for rows, block in score_blocks(queries, gallery):
        for query, scores in enumerate(block, rows.start):
            wanted = judged[query]
            others = wanted.relevant != wanted.itself
            own, grades = scores[wanted.relevant[others]], wanted.gains[others]
            scores[wanted.relevant] = -np.inf
            if wanted.itself >= 0:
                scores[wanted.itself] = -np.inf
            first[query] = 1 + np.count_nonzero(scores >= own.max() - TIE)
            if first[query] > deepest:
                continue
            order = np.lexsort((grades, -own))[:deepest]
            ranks = np.array([int(first[query])])
            if len(order) > 1:
                rivals = np.sort(np.partition(scores, -deepest)[-deepest:])
                ahead = deepest - np.searchsorted(rivals, own[order] - TIE)
                ranks = ahead + np.arange(1, len(order) + 1)
            gains, ideal = np.zeros((2, deepest))
            gains[ranks[ranks <= deepest] - 1] = grades[order][ranks <= deepest]
            ideal[: len(order)] = np.sort(grades)[::-1][:deepest]
            found = (gains > 0).cumsum()
            recall[query] = found[ends] / len(own)
            ndcg[query] = (gains * discounts).cumsum()[ends] / (ideal * discounts).cumsum()[ends]
            precisions = (gains > 0) * found / np.arange(1, deepest + 1)
            precision[query] = precisions.cumsum()[ends] / len(own)
    hit = (first[:, None] <= np.array(depths)).astype(float)
    tables = {"hit": hit, "recall": recall, "ndcg": ndcg, "map": precision}
    return {"rank": first} | {
        f"{name}@{k}": table[:, place]
        for name, table in tables.items()
        for place, k in enumerate(depths)
    }


def precision_at_positives(scores: Vectors, positives: Integers) -> Floats:
    """The precision of the ranking down to each positive. Their mean is the average precision."""
    floor = scores[positives] - TIE
    ahead = len(scores) - np.searchsorted(np.sort(scores), floor)
    return np.asarray((len(floor) - np.searchsorted(np.sort(scores[positives]), floor)) / ahead)
