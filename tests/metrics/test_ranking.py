import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax
from sklearn.metrics import average_precision_score

from harness.metrics import ranking
from harness.metrics.ranking import Judged, contest, nearest, precision_at_positives, retrieval
from tests.world import unit


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(ranking, "_BLOCK_CELLS", 1)
    monkeypatch.setattr(ranking, "_FEWEST_ROWS", 4)


def vectors(random, count):
    return unit(random.normal(size=(count, 8))).astype(np.float32)


@given(seed=st.integers(0, 10**6))
def test_search_metrics_equal_trec_evals(seed):
    random = np.random.default_rng(seed)
    queries, gallery, depths = vectors(random, 9), vectors(random, 25), [1, 5, 10, 30]
    judged = [
        Judged(random.choice(25, size, replace=False), random.integers(1, 4, size).astype(float))
        for size in random.integers(1, 15, 9)
    ]
    truth = {
        str(q): {str(row): int(grade) for row, grade in zip(j.relevant, j.grades, strict=True)}
        for q, j in enumerate(judged)
    }
    scores = {
        str(q): {str(r): float(s) for r, s in enumerate(row)}
        for q, row in enumerate(queries @ gallery.T)
    }
    names = {"hit": "success", "recall": "recall", "ndcg": "ndcg_cut", "map": "map_cut"}
    measures = {"recip_rank", *(f"{name}.1,5,10,30" for name in names.values())}
    expected = pytrec_eval.RelevanceEvaluator(truth, measures).evaluate(scores)
    found = retrieval(queries, gallery, judged, depths)
    for query, each in expected.items():
        assert 1 / found["rank"][int(query)] == pytest.approx(each["recip_rank"])
        for ours, theirs in names.items():
            for k in depths:
                assert found[f"{ours}@{k}"][int(query)] == pytest.approx(each[f"{theirs}_{k}"])


@pytest.mark.parametrize("dimension", [7, 768, 1152])
def test_a_constant_encoder_gets_the_worst_rank(dimension):
    same = unit(np.ones((37, dimension))).astype(np.float32)
    judged = [Judged(np.array([row])) for row in range(37)]
    assert (retrieval(same, same, judged, [1])["rank"] == 37).all()
    result = contest(same, same, np.arange(37), np.arange(37), 100)
    assert (result.rank == 37).all()
    assert (result.margin == 0).all()


def test_a_tie_counts_against_every_relevant_result():
    same = np.ones((4, 1), dtype=np.float32)
    found = retrieval(same[:1], same, [Judged(np.array([0, 1]))], [3])
    assert (found["rank"][0], found["recall@3"][0]) == (3, 0.5)


def test_close_cosines_stay_ordered():
    gallery = np.array([[c, np.sqrt(1 - c * c)] for c in (0.3000, 0.3005)], dtype=np.float32)
    query = np.array([[1, 0]], dtype=np.float32)
    assert retrieval(query, gallery, [Judged(np.array([1]))], [1])["rank"][0] == 1
    assert retrieval(query, gallery, [Judged(np.array([0]))], [1])["rank"][0] == 2


def test_a_query_never_finds_itself():
    gallery = unit([[1, 0], [1, 1], [0, 1]]).astype(np.float32)
    found = retrieval(gallery[:1], gallery, [Judged(np.array([0, 2]), itself=0)], [2])
    assert (found["rank"][0], found["recall@2"][0]) == (2, 1)
    assert retrieval(gallery[:1], gallery, [Judged(np.array([1]), itself=0)], [1])["rank"][0] == 1


@given(seed=st.integers(0, 10**6))
def test_a_contest_is_the_softmax_and_the_sort_of_the_whole_matrix(seed):
    random = np.random.default_rng(seed)
    queries, answers, right = vectors(random, 11), vectors(random, 6), random.integers(6, size=11)
    asked = random.permutation(11)
    scores = (queries @ answers.T)[asked]
    own = scores[np.arange(11), right]
    found = contest(queries, answers, asked, right, 30)
    assert found.probability == pytest.approx(
        log_softmax(30 * scores, 1)[np.arange(11), right], abs=1e-4
    )
    assert (found.rank == (scores >= own[:, None]).sum(axis=1)).all()


def test_nearest_is_a_sort_without_the_row_itself():
    rows = vectors(np.random.default_rng(0), 13)
    found, _ = nearest(rows, rows, 3, np.arange(13))
    assert (found == np.argsort(-(rows @ rows.T))[:, 1:4]).all()


@given(seed=st.integers(0, 10**6))
def test_average_precision_equals_scikit_learns_ties_included(seed):
    scores = np.random.default_rng(seed).random(30).round(1).astype(np.float32)
    expected = average_precision_score(np.arange(30) < 7, scores)
    assert precision_at_positives(scores, np.arange(7)).mean() == pytest.approx(expected)
