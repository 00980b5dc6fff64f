import numpy as np
import pytest

from tests.world import model


@pytest.fixture
def line(world):
    """Six images at growing angles from the text `near`."""
    images = [[np.cos(angle), np.sin(angle)] for angle in np.array([0, 1, 3, 6, 10, 15]) / 10]
    world.vectors(images, {"near": images[0], "far": images[5]})
    world.table(range(6), label=list("aabbaa"), caption=["near"] * 2 + ["far"] * 4)
    return world


def test_listed_queries_on_paper(line):
    queries = [
        {"text": "near", "relevant": ["2.png", "5.PNG"]},
        {"image": "0.png", "relevant_labels": ["a"]},
        {"text": "far", "relevant_labels": ["b"]},
    ]
    found = line.values("search", queries=queries, k=[3])
    assert (found["worst_rank"], found["mean_rank"]) == (3, pytest.approx(7 / 3))
    assert found["mrr"] == pytest.approx((1 / 3 + 1 + 1 / 3) / 3)
    assert found["recall@3"] == pytest.approx((1 / 2 + 1 / 3 + 1 / 2) / 3)


def test_an_image_never_finds_itself_or_its_copies(line):
    line.table([0, 0, 1, 5], label=list("aaba"))
    assert (
        line.values("search", queries=[{"image": "0.png", "relevant_labels": ["a"]}])["mean_rank"]
        == 2
    )
    assert "but itself" in line.error("search", queries=[{"image": "0.png", "relevant": ["1.png"]}])


def test_a_query_image_may_be_a_file(line):
    line.table([4], name="other.csv", image=["query.png"])
    line.table(range(4))
    query = {"image": "../photos/query.png", "relevant": ["2.png"]}
    assert line.values("search", queries=[query])["mean_rank"] == 2


def test_each_direction(line):
    assert line.values("search", k=[2])["recall@2"] == (1 + 0.5) / 2
    assert line.values("search", direction="image_to_text")["hit@1"] == pytest.approx(4 / 6)
    assert line.values("search", direction="image_to_image")["hit@1"] == pytest.approx(4 / 6)


def test_queries_may_come_from_another_dataset(line):
    line.table([3], name="asks.csv", image=["3.png"], caption=["near"])
    asks = {"asks": {"folder": "../photos", "table": "asks.csv"}}
    assert line.values("search", datasets=asks, queries="asks")["mean_rank"] == 4


def test_graded_judgements(line):
    (line.folder / "grades.csv").write_text(
        "Query;ID;Grade\nnear;0.png;0\nnear;1.png;1\nnear;2.png;3\n"
    )
    found = line.values("search", judgements="../grades.csv", k=[3])
    assert found["ndcg@3"] == pytest.approx((1 / np.log2(3) + 3 / 2) / (3 + 1 / np.log2(3)))
    assert found["map@3"] == pytest.approx((1 / 2 + 2 / 3) / 2)


def test_new_queries_against_an_old_index(line):
    line.vectors(line.images[::-1], line.texts, table="old.json")
    line.write(
        {
            "it": {
                "kind": "search",
                "gallery_model": "old",
                "queries": [{"text": "near", "relevant": ["0.png"]}],
            }
        },
        {"new": model(), "old": model(table="old.json")},
    )
    (case,) = line.run().cases
    assert (case.model, case.metrics["worst_rank"].value) == ("new", 6)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"expect": {"hit@10": {"min": 0.9}}}, "cannot fail among 6"),
        ({"expect": {"hit@5": {"min": 0.9}}}, "cannot fail"),
        ({"expect": {"worst_rank": {"max": 5}}}, "cannot fail"),
        ({"queries": [{"text": "near", "relevant": ["1.jpg"]}]}, "did you mean '1.png'"),
        ({"queries": [{"text": "near", "relevant_labels": ["z"]}]}, "no label 'z'"),
        ({"queries": [{"text": "near", "relevant_labels": ["a", "b"]}]}, "no search can fail"),
    ],
)
def test_errors(line, options, words):
    assert words in line.error("search", **options)


def test_a_caption_whose_image_is_not_in_the_gallery_is_an_error(line):
    fewer = {"fewer": {"from": "shop", "limit": 5}}
    assert "lacks 5.png" in line.error("search", datasets=fewer, data="fewer", queries="shop")
