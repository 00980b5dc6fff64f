"""pair_similarity, similarity_matrix, caption_choice and parity."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import log_loss

from tests.world import model, unit


def captions_of(world):
    return np.array([world.texts[text] for text in world.columns["caption"]])


def test_pair_similarity(world):
    cosines = (world.shop().images * captions_of(world)).sum(axis=1)
    expected = {"mean_similarity": cosines.mean(), "min_similarity": cosines.min(), "dimension": 16}
    assert world.values("pair_similarity") == pytest.approx(expected, abs=1e-6)


def test_similarity_matrix(world):
    scores, every = world.shop().images @ captions_of(world).T, np.arange(60)
    rows, columns = scores.argmax(axis=1) == every, scores.argmax(axis=0) == every
    rivals = scores - 9 * np.eye(60)
    losses = [log_loss(every, softmax(10 * side, axis=1)) for side in (scores, scores.T)]
    assert 0 < rows.mean() < columns.mean() < 1
    assert world.values("similarity_matrix") == pytest.approx(
        {
            "diagonal_dominance": (rows & columns).mean(),
            "image_to_text": rows.mean(),
            "text_to_image": columns.mean(),
            "min_margin": (scores.diagonal() - np.maximum(rivals.max(0), rivals.max(1))).min(),
            "contrastive_loss": np.mean(losses),
        },
        abs=1e-5,
    )


def test_an_images_other_captions_and_a_captions_other_images_are_no_rivals(world):
    world.vectors(
        [[1, 0, 0], [0, 1, 0], [0, 1, 0.5]], {"a": [1, 0, 0], "a too": [1, 0.5, 0], "b": [0, 1, 0]}
    )
    world.table(
        [0, 0, 1, 2], image=["0.png", "0.png", "1.png", "2.png"], caption=["a", "a too", "b", "b"]
    )
    assert world.values("similarity_matrix")["diagonal_dominance"] == 1


def test_a_constant_encoder_wins_nothing(world):
    world.shop().vectors(np.ones((60, 16)), dict.fromkeys(world.texts, np.ones(16)))
    assert world.values("similarity_matrix")["diagonal_dominance"] == 0
    assert world.values("search")["mean_rank"] == 60
    assert world.values("zero_shot")["top1"] == 0
    assert world.values("caption_choice")["accuracy"] == 0
    assert world.values("centroid_gap", positive="boot")["accuracy"] == 0


def test_one_pair_makes_no_matrix(world):
    world.shop().table([0], caption=["caption 0"])
    assert "no rival" in world.error("similarity_matrix")


def test_without_a_temperature_there_is_no_loss(world):
    expect = {"contrastive_loss": {"max": 5}}
    message = world.shop().error(
        "similarity_matrix", models={"toy": model(scale=None)}, expect=expect
    )
    assert "no logit_scale" in message


def test_caption_choice_takes_the_hardest_negative(world):
    world.vectors(
        [[1, 0], [0, 1]], {"x": [1, 0], "y": [0, 1], "mostly x": [4, 3], "not x": [-1, 0]}
    )
    world.table(
        [0, 1], caption=["mostly x", "y"], negative=["y|x", "x"], more=["not x", "mostly x"]
    )
    found = world.values("caption_choice", negatives=["negative", "more"])
    assert found == pytest.approx({"accuracy": 0.5, "mean_margin": (-0.2 + 0.4) / 2}, abs=1e-6)


def test_winoground_scores_on_paper(world):
    # In the second pair each image prefers its own caption, but caption c prefers the other image.
    scores = [[0.5, 0.1, 0, 0], [0.1, 0.5, 0, 0], [0, 0, 0.3, 0.2], [0, 0, 0.4, 0.5]]
    images = [[*row, np.sqrt(1 - np.square(row).sum())] for row in scores]
    world.vectors(images, dict(zip("abcd", np.eye(5), strict=False)))
    world.table([0, 2, 1, 3], caption=list("acbd"), pair=["p", "q", "p", "q"])
    found = world.values("caption_choice", pairs="pair")
    assert (found["text_score"], found["image_score"], found["group_score"]) == (1, 0.5, 0.5)


def test_parity(world):
    images, texts = world.shop().images, world.texts
    moved = unit(images + np.random.default_rng(1).normal(0, 0.05, images.shape))
    world.vectors(moved, texts, table="moved.json")
    found = world.values(
        "parity", models={"new": model(table="moved.json"), "old": model()}, reference="old"
    )
    cosines = (images * moved).sum(axis=1)
    near = [np.argsort(-(each @ each.T))[:, 1:11] for each in (images, moved)]
    assert found == pytest.approx(
        {
            "image_min_cosine": cosines.min(),
            "image_mean_cosine": cosines.mean(),
            "text_min_cosine": 1,
            "text_mean_cosine": 1,
            "neighbour_overlap": np.mean([len({*a} & {*b}) for a, b in zip(*near, strict=True)])
            / 10,
        },
        abs=1e-6,
    )


def test_parity_never_compares_a_cached_vector_with_itself(world):
    world.shop()
    (world.folder / "dice.py").write_text(
        "import numpy as np\n"
        "class Dice:\n"
        "    fingerprint = 'same'\n"
        "    def embed_images(self, images): return np.random.normal(size=(len(images), 8))\n"
    )
    models = dict.fromkeys(["a", "b"], "../dice.py:Dice")
    for _ in ("cold", "warm"):
        assert world.values("parity", models=models, reference="b")["image_min_cosine"] < 0.9


def test_neighbours_cannot_disagree_among_few_images(world):
    options = {"models": {"a": model(), "b": model()}, "reference": "b"}
    message = world.shop(9).error("parity", expect={"neighbour_overlap": {"min": 0.9}}, **options)
    assert "cannot fail" in message


def test_parity_blames_the_tower_that_strayed(world):
    world.shop().vectors(world.images, world.texts | {"caption 7": np.ones(16)}, "new.json")
    models = {"new": model(table="new.json"), "old": model()}
    case = world.case(
        "parity", models=models, reference="old", expect={"text_min_cosine": {"min": 0.99}}
    )
    assert case.headline == "text_min_cosine"
    assert "furthest texts: 'caption 7'" in case.message
